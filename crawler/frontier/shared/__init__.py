"""The frontier that many workers share, in Redis. Each call is one Lua script, in lua/."""

from crawler.frontier.shared.frontier import SharedFrontier

__all__ = ["SharedFrontier"]
