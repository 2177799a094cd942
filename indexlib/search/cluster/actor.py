"""The Dask actor that holds one replica of one shard. This module runs on the workers."""

import asyncio
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from threading import Lock
from time import monotonic
from typing import Any, Generic, NamedTuple, TypeVar, cast
from weakref import WeakValueDictionary

from indexlib.errors import FreshdexError
from indexlib.query import deadline
from indexlib.release import our_release
from indexlib.search.shard.local import LocalShards
from indexlib.storage.store import Store
from indexlib.takedowns.log import Takedowns
from indexlib.versions.opening import open_version

# Enough that a few slow queries leave threads for the quick ones.
_THREADS = ThreadPoolExecutor(64, thread_name_prefix="shard")

T = TypeVar("T")


class Hidden(NamedTuple):
    """The takedowns, as a coordinator has read them. A later reading has a higher number."""

    reading: int = 0
    exact: frozenset[str] = frozenset()
    prefixes: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.exact or self.prefixes)


class Question(NamedTuple):
    method: str  # of `Shard`
    arguments: Sequence[Any]
    seconds: float  # until the deadline, as machines share no clock
    hidden: Hidden | None = None  # sent along until the replica is known to have them


class Outcome(NamedTuple):
    value: Any = None
    error: Exception | None = None


GONE = Outcome(error=OSError("its actor has gone"))


@dataclass
class Parcel(Generic[T]):
    """A message. Dask pickles it whole, where it would walk all through a bare dict."""

    by_actor: dict[str, T]


class Shard(LocalShards):
    def more_spellings(
        self, form: str, prefix: str, edits: int, limit: int
    ) -> list[tuple[str, float]]:
        """A word that is commonest overall need not be among any one shard's first few."""
        return self.binder.native.near_spellings(form, prefix, edits, limit)


class ShardActor:
    """Serves one version to one coordinator. Actors that map the same files share their memory."""

    def __init__(
        self, name: str, store: Store, manifest: str, shard: int, cache_bytes: int, release: str
    ) -> None:
        if release != our_release():
            raise FreshdexError(f"it runs Freshdex {our_release()}, not {release}")
        # The coordinator holds the version against retention, and mapped files outlive their names.
        with open_version(store, manifest) as version:
            self._shard = Shard(version, [shard], cache_bytes)
            self._shard.load()
        self._reading = 0
        self._hiding = Lock()
        _ON_THIS_WORKER[name] = self

    async def answer(self, questions: Parcel[Question]) -> Parcel[Outcome]:
        """For this actor and its neighbours in turn, as a message costs more than most answers."""
        # Dask would run a plain method on the one thread that all of a worker's actors share.
        answering = _THREADS.submit(self._answer_each, questions, monotonic())
        return await asyncio.wrap_future(answering)

    @staticmethod
    def _answer_each(questions: Parcel[Question], arrived: float) -> Parcel[Outcome]:
        outcomes = {}
        for name, question in questions.by_actor.items():
            actor = _ON_THIS_WORKER.get(name)
            outcomes[name] = actor._answer(question, arrived) if actor else GONE
        return Parcel(outcomes)

    def _answer(self, question: Question, arrived: float) -> Outcome:
        try:
            if question.hidden is not None:
                self._hide(question.hidden)
            with deadline.until(arrived + question.seconds):
                return Outcome(getattr(self._shard, question.method)(*question.arguments))
        except Exception as error:  # the coordinator raises it, or asks another replica
            return Outcome(error=error)

    def _hide(self, hidden: Hidden) -> None:
        with self._hiding:
            if hidden.reading > self._reading:
                self._shard.hide(cast(Takedowns, hidden))
                self._reading = hidden.reading


_ON_THIS_WORKER: WeakValueDictionary[str, ShardActor] = WeakValueDictionary()
