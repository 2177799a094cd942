"""Looking after a data folder: its state, what changed, damage, and compaction."""
