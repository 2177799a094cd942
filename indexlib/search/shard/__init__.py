"""What matches in one shard."""
