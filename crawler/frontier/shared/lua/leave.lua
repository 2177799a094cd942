-- Frontier.leave

check_keys()
if call('ZSCORE', key('deadlines'), request.worker) then
  dismiss(request.worker, false)
  save_hosts()
  save_totals()
end
return pack(true)
