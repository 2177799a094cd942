"""Searching on a Dask cluster. Only `open_index(cluster=...)` imports this package.

index      runs each query as a trip, and again if a shard is lost half way
follower   prepares the next version while the last one answers
shards     puts each of the ranker's questions to the shards that it concerns
merging    makes one reply of theirs
trip       one query's deadline, and the shards that it goes without
rounds     asks one of a shard's `replicas`, and another if that one is dead or slow
keeper     watches the cluster, and has each version's `deployment` follow `placement`
workers    calls a worker, and notices when it falls silent
actor      what runs there
"""
