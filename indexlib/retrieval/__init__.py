"""A plan, run on the chunks of one shard."""
