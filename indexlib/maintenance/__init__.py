"""Looking after a data folder: its state, what changed, damage, removal and compaction."""
