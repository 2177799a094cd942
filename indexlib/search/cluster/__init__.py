"""Searching on a Dask cluster. Only `open_index(cluster=...)` imports this package.

cluster_index         runs each query, and runs it again if a shard is lost half way
background_reloader   loads the next version while the current one answers
remote_shards         sends each of the coordinator's calls to the shards that it concerns
merging               merges the shards' replies
query_context         one query's deadline, and the shards that it leaves out
hedged_requests       calls one of a shard's `replicas`, and another if that one is dead or slow
replica_manager       watches the workers, and makes each version's `deployment` follow `placement`
workers               calls a worker, and notices when it stops answering
actor                 the code that runs on a worker
"""
