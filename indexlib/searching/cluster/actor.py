"""The Dask actor that holds one replica of one shard. This module runs on the workers."""

import asyncio
from threading import Lock
from typing import Any, NamedTuple, cast

from indexlib.errors import FreshdexError
from indexlib.files import Store
from indexlib.searching.local import LocalShards
from indexlib.text import ANALYZER_VERSION
from indexlib.versions.opening import open_version
from indexlib.versions.takedowns import Takedowns


class Hidden(NamedTuple):
    """The takedowns, as a coordinator has read them. A later reading has a higher number."""

    reading: int = 0
    exact: frozenset[str] = frozenset()
    prefixes: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.exact or self.prefixes)


class Question(NamedTuple):
    method: str  # of `Shard`
    arguments: tuple[Any, ...]
    hidden: Hidden | None = None  # sent along until the replica is known to have them


class Outcome(NamedTuple):
    value: Any = None
    error: Exception | None = None


class Shard(LocalShards):
    def more_spellings(
        self, form: str, prefix: str, edits: int, limit: int
    ) -> list[tuple[str, float]]:
        """A word that is commonest overall need not be among any one shard's first few."""
        return self._binder.native.near_spellings(form, prefix, edits, limit)


class ShardActor:
    """Serves one version to one coordinator. Actors that map the same files share their memory."""

    def __init__(self, store: Store, manifest_name: str, shard: int, cache_bytes: int) -> None:
        # The coordinator holds the version against retention, and mapped files outlive their names.
        with open_version(store, manifest_name) as version:
            if int(version.manifest.analyzer) != ANALYZER_VERSION:
                raise FreshdexError("it runs another release of Freshdex")
            self._shard = Shard(version, [shard], cache_bytes)
        self._reading = 0
        self._hiding = Lock()

    async def answer(self, question: Question) -> Outcome:
        # Dask would run a plain method on the one thread that all of a worker's actors share.
        return await asyncio.to_thread(self._answer, question)

    def _answer(self, question: Question) -> Outcome:
        try:
            if question.hidden is not None:
                self._hide(question.hidden)
            return Outcome(getattr(self._shard, question.method)(*question.arguments))
        except Exception as error:  # the coordinator raises it, or asks another replica
            return Outcome(error=error)

    def _hide(self, hidden: Hidden) -> None:
        with self._hiding:
            if hidden.reading > self._reading:
                self._shard.hide(cast(Takedowns, hidden))
                self._reading = hidden.reading
