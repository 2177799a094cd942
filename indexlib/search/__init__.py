"""The one search path: plan, get candidates from the shards, rerank, and fetch the hits.

`Index.search` in index.py shows the steps in order.
"""
