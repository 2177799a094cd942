"""One search path: plan, ask the shards for candidates, merge, and fetch the winners."""
