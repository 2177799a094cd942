"""Reaching Redis, and saying what is wrong with it. No message here holds the password."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlsplit

import redis
from redis import exceptions
from redis.backoff import NoBackoff
from redis.retry import Retry
from scrapy.settings import BaseSettings
from scrapy_redis.connection import get_redis_from_settings

from crawler.frontier.contract import FrontierAwayError
from indexlib.errors import FreshdexError, UsageError

_TIMEOUT = 5.0

_AWAY = (
    exceptions.ConnectionError,
    exceptions.TimeoutError,
    exceptions.ReadOnlyError,
    exceptions.MasterDownError,
    exceptions.TryAgainError,
)
_BAD_URL = (
    "REDIS_URL is not a Redis address. Write redis://[[user]:password@]host[:port][/db], or "
    "rediss://... for TLS, and percent-encode any / ? # @ in the password."
)


class LostKeyError(FrontierAwayError):
    """A script found that one of the crawl's keys is missing."""


class Server:
    """A client, made from scrapy-redis's connection settings."""

    def __init__(self, settings: Mapping[str, object]) -> None:
        try:
            self.client = _client(BaseSettings(dict(settings)))
        except ValueError:
            raise UsageError(_BAD_URL) from None
        except TypeError as error:
            raise UsageError(f"REDIS_URL or REDIS_PARAMS has an unknown option: {error}.") from None
        where = self.client.connection_pool.connection_kwargs
        self.address = where.get("path") or f"{where.get('host')}:{where.get('port') or 6379}"
        self._password = where.get("password")

    @contextmanager
    def explaining(self) -> Iterator[None]:
        """Turn redis-py's errors into ours."""
        try:
            yield
        except exceptions.RedisError as error:
            raise self._explained(error) from None

    def info(self) -> dict[str, Any]:
        """Empty where the user may not ask."""
        try:
            return dict(self.client.info())
        except exceptions.ResponseError:
            return {}

    def risks(self) -> list[str]:
        """What in the server's configuration could lose the crawl."""
        info, risks = self.info(), []
        if info.get("aof_enabled") == 0:
            risks.append(
                f"Redis at {self.address} has append-only persistence off. If it crashes, recent "
                "work is fetched again. Start it with --appendonly yes."
            )
        if str(policy := info.get("maxmemory_policy")).startswith("allkeys"):
            risks.append(
                f"Redis at {self.address} may evict the crawl's keys ({policy}), which loses "
                "URLs. Start it with --maxmemory-policy noeviction."
            )
        return risks

    def _explained(self, error: exceptions.RedisError) -> FreshdexError:
        name, cause = f"Redis at {self.address}", str(error).rstrip(". ")
        if self._password:
            cause = cause.replace(self._password, "***")
        if isinstance(error, exceptions.AuthenticationError) or "AUTH" in cause:
            return FreshdexError(
                f"{name} refused the user name or password, or needs one. "
                "Give it in REDIS_URL, as redis://:PASSWORD@host:port."
            )
        if "FRESHDEX_LOST_KEY" in cause:
            return LostKeyError(f"{name} has lost one of the crawl's keys.")
        if isinstance(error, _AWAY) or cause.startswith("BUSY"):
            return FrontierAwayError(f"{name} can't be reached: {cause}.")
        if isinstance(error, exceptions.OutOfMemoryError):
            return FreshdexError(f"{name} is full. Raise its maxmemory, and run the crawl again.")
        if isinstance(error, exceptions.InvalidResponse):
            return FreshdexError(f"What answers at {self.address} is not Redis. Check REDIS_URL.")
        return FreshdexError(f"{name} refused a command: {cause}. See docs/redis.md for its needs.")


def _client(settings: BaseSettings) -> redis.Redis:
    parts = urlsplit(settings.get("REDIS_URL") or "")
    # Such a URL has an unescaped password, and would be read with a piece of that as the host.
    if parts.scheme != "unix" and ("@" in parts.path + parts.query + parts.fragment):
        raise ValueError
    if parts.scheme.startswith("redis") and not (parts.hostname and _is_database(parts.path)):
        raise ValueError
    parameters = {"socket_timeout": _TIMEOUT, "socket_connect_timeout": _TIMEOUT}
    # The worker must learn of each lost reply, so the client never sends anything again.
    fixed = {"retry": Retry(NoBackoff(), 0), "retry_on_timeout": False, "decode_responses": False}
    settings["REDIS_PARAMS"] = parameters | settings.getdict("REDIS_PARAMS") | fixed
    settings["REDIS_DECODE_RESPONSES"] = False
    client: redis.Redis = get_redis_from_settings(settings)
    pool = client.connection_pool
    pool.connection_class(**pool.connection_kwargs)  # checks the options, without connecting
    return client


def _is_database(path: str) -> bool:
    return not path.strip("/") or path.strip("/").isdecimal()
