"""What the crawler writes to `freshdex.toml`, and what it reports of each source."""
