"""The link graph: resolving links, PageRank and anchor text."""
