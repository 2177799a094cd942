"""Limits the rate of guesses at the admin token, across all the processes of a server.

Every attempt waits for a slot before it is checked, since otherwise the delay alone would show that
a guess was wrong. Only wrong attempts use up slots. Slots are given in order of arrival, so an
operator who shares a guesser's address still gets one.
"""

import sqlite3
from time import monotonic
from typing import NamedTuple


class Rate(NamedTuple):
    burst: int  # attempts that need not wait
    seconds_apart: float  # after those


FOR_EACH_CLIENT = Rate(burst=5, seconds_apart=0.5)
# Against a guesser with many addresses. A client that has been right before is exempt.
FOR_ALL_UNKNOWN = Rate(burst=20, seconds_apart=0.2)
LONGEST_WAIT = 10.0

_ALL_UNKNOWN = -1  # in place of a client's number
_SCHEMA = """
    PRAGMA synchronous = OFF;
    CREATE TABLE IF NOT EXISTS slots (client INTEGER PRIMARY KEY, used_until REAL);
    CREATE TABLE IF NOT EXISTS known (client INTEGER PRIMARY KEY);
"""


class RateLimiter:
    """The generic cell rate algorithm. Processes share a `path`; each uses it from one thread."""

    def __init__(self, path: str = ":memory:") -> None:
        self._database = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
        self._database.executescript(_SCHEMA)

    def reserve(self, client: int) -> float | None:
        """Reserve a slot, and return the seconds until it comes. None if the wait is too long."""
        database = self._database
        with database:
            database.execute("BEGIN IMMEDIATE")
            now, wait, taken = monotonic(), 0.0, []
            for name, (burst, seconds_apart) in self._rates(client).items():
                row = database.execute("SELECT used_until FROM slots WHERE client = ?", [name])
                used_until = max([now, *(row.fetchone() or ())]) + seconds_apart
                wait = max(wait, used_until - burst * seconds_apart - now)
                taken.append((name, used_until))
            if wait > LONGEST_WAIT:
                return None
            database.execute("DELETE FROM slots WHERE used_until < ?", [now])
            database.executemany("REPLACE INTO slots VALUES (?, ?)", taken)
        return wait

    def record_success(self, client: int) -> None:
        """Release the slot, and exempt this client from the limit for all unknown clients."""
        database = self._database
        with database:
            database.execute("BEGIN IMMEDIATE")
            database.executemany(
                "UPDATE slots SET used_until = used_until - ? WHERE client = ?",
                [(rate.seconds_apart, name) for name, rate in self._rates(client).items()],
            )
            database.execute("REPLACE INTO known VALUES (?)", [client])

    def close(self) -> None:
        self._database.close()

    def _rates(self, client: int) -> dict[int, Rate]:
        if self._database.execute("SELECT 1 FROM known WHERE client = ?", [client]).fetchone():
            return {client: FOR_EACH_CLIENT}
        return {client: FOR_EACH_CLIENT, _ALL_UNKNOWN: FOR_ALL_UNKNOWN}
