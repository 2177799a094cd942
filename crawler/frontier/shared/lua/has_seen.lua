-- Frontier.has_seen. Writes nothing.

return pack(seen.get(request.id) ~= nil)
