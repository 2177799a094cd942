"""The embedded frontier: one SQLite file, written by one process."""

from crawler.frontier.local.frontier import LocalFrontier

__all__ = ["LocalFrontier"]
