"""The contract's types as the Lua scripts read and write them.

Lua has no nil in a list, so False stands for None. Its numbers are floats, so a 64-bit value
travels as eight bytes. Times are whole microseconds.
"""

import json
import math
from typing import Any

import msgpack

from crawler.frontier.contract import (
    HostStatus,
    Lease,
    Release,
    Reply,
    Settlement,
    Status,
    Step,
    Task,
    WorkerStatus,
)
from indexlib.urls import document_key, site_of

PLACES_PER_PRIORITY = 2**42  # as in lua/hosts.lua

_SECOND = 1_000_000


def pack(value: object) -> bytes:
    # Redis's MessagePack predates the type for bytes.
    return bytes(msgpack.packb(value, use_bin_type=False))


def unpack(packed: bytes) -> Any:
    return msgpack.unpackb(packed, raw=True)


def url_id(url: str) -> bytes:
    return _eight_bytes(document_key(url))


def microseconds(seconds: float) -> int:
    return math.ceil(seconds * _SECOND)


def step_request(step: Step) -> dict[str, object]:
    return {
        "worker": step.worker,
        "holding": step.holding is not None and [str(token) for token in step.holding],
        "puts": [(table.value, name, _or_false(value)) for table, name, value in step.puts],
        "known": [(url_id(url), url, record) for url, record in step.known],
        "records": step.records,
        "adds": [_task(task) for task in step.adds],
        "releases": [_release(release) for release in step.releases],
        "settlements": [_settlement(settlement) for settlement in step.settlements],
        "revisits": [_task(task) for task in step.revisits],
        "disclaims": [tuple(map(_eight_bytes, claim)) for claim in step.disclaims],
        "claims": [tuple(map(_eight_bytes, claim)) for claim in step.claims],
        "counts": step.counts,
        "gets": [(table.value, name) for table, name in step.gets],
        "lookups": [(url_id(url),) for url in step.lookups],
        "take": step.take,
    }


def step_reply(answer: list[Any]) -> Reply:
    taken, owners, counts, values, seen, seeds, queued, leased, next_in = answer
    return Reply(
        leases=[
            Lease(token, Task(url.decode(), priority, note.decode()), deaths, pace, record)
            for token, url, priority, note, deaths, pace, record in taken
        ],
        owners=[int.from_bytes(owner, "little") for owner in owners],
        counts=counts,
        values=[None if value is False else value for value in values],
        seen=seen,
        seeds=[_seed(seed) for seed in seeds],
        queued=queued,
        leased=leased,
        next_in=None if next_in is False else next_in / _SECOND,
    )


def status_reply(answer: list[Any]) -> Status:
    seen, queued, leased, parked, workers, hosts = answer
    return Status(
        seen,
        queued,
        leased,
        parked,
        [WorkerStatus(name.decode(), n, done, t / _SECOND) for name, n, done, t in sorted(workers)],
        [HostStatus(name.decode(), n, used, t / _SECOND) for name, n, used, t in hosts],
    )


def queued_task(entry: bytes, place: float) -> Task:
    url, note, _deaths = unpack(entry)
    return Task(url.decode(), int(place) // PLACES_PER_PRIORITY, note.decode())


def _task(task: Task) -> tuple[object, ...]:
    return url_id(task.url), site_of(task.url), *task


def _release(release: Release) -> tuple[object, ...]:
    return (
        str(release.lease.token),
        site_of(release.lease.task.url),
        microseconds(release.wait),
        _or_false(release.connections),
        release.delay is not None and microseconds(release.delay),
        _or_false(release.pace),
    )


def _settlement(settlement: Settlement) -> tuple[object, ...]:
    lease, fate, task, record = settlement
    priority, note = (task.priority, task.note) if task else (False, False)
    return str(lease.token), url_id(lease.task.url), fate.value, priority, note, _or_false(record)


def _seed(pushed: bytes) -> str:
    """scrapy-redis takes a URL, or JSON with one. Anything else goes on, to be refused by name."""
    text = pushed.decode(errors="replace").strip()
    try:
        url = json.loads(text)["url"]
    except (ValueError, TypeError, KeyError, RecursionError):
        return text
    return url if isinstance(url, str) else text


def _eight_bytes(number: int) -> bytes:
    return number.to_bytes(8, "little")


def _or_false(value: object) -> object:
    return False if value is None else value
