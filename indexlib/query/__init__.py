"""A query string becomes a tree, and the tree a plan."""
