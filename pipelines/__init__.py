"""A response becomes a stored document."""
