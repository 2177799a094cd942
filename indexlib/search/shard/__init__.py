"""Searching the segments that one process holds."""
