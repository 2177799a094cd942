"""`freshdex.toml`: what to search, by which rules, and who may read it."""
