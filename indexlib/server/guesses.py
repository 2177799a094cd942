"""Slows down guesses at a secret, over all the processes of a server.

An attempt waits for its turn before it is looked at, whether it is right or wrong: otherwise a
guesser would learn enough from not being answered at once. Only wrong attempts use up turns. Turns
go in order of arrival, so an operator who shares a guesser's address still gets one.
"""

import sqlite3
from time import monotonic
from typing import NamedTuple


class Rate(NamedTuple):
    burst: int  # attempts that need not wait
    seconds_apart: float  # after those


FOR_EACH_CLIENT = Rate(burst=5, seconds_apart=0.5)
# Against a guesser with many addresses. A client that has been right before is exempt.
FOR_ALL_STRANGERS = Rate(burst=20, seconds_apart=0.2)
LONGEST_WAIT = 10.0

_STRANGERS = -1  # in place of a client's number
_SCHEMA = """
    PRAGMA synchronous = OFF;
    CREATE TABLE IF NOT EXISTS turns (client INTEGER PRIMARY KEY, used_until REAL);
    CREATE TABLE IF NOT EXISTS known (client INTEGER PRIMARY KEY);
"""


class GuessLimiter:
    """The generic cell rate algorithm. Processes share a `path`; each uses it from one thread."""

    def __init__(self, path: str = ":memory:") -> None:
        self._database = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
        self._database.executescript(_SCHEMA)

    def take_turn(self, client: int) -> float | None:
        """The seconds until this client's attempt may be looked at; None if too many wait."""
        database = self._database
        with database:
            database.execute("BEGIN IMMEDIATE")
            now, wait, taken = monotonic(), 0.0, []
            for name, (burst, seconds_apart) in self._rates(client).items():
                row = database.execute("SELECT used_until FROM turns WHERE client = ?", [name])
                used_until = max([now, *(row.fetchone() or ())]) + seconds_apart
                wait = max(wait, used_until - burst * seconds_apart - now)
                taken.append((name, used_until))
            if wait > LONGEST_WAIT:
                return None
            database.execute("DELETE FROM turns WHERE used_until < ?", [now])
            database.executemany("REPLACE INTO turns VALUES (?, ?)", taken)
        return wait

    def was_right(self, client: int) -> None:
        """Give the turn back."""
        database = self._database
        with database:
            database.execute("BEGIN IMMEDIATE")
            database.executemany(
                "UPDATE turns SET used_until = used_until - ? WHERE client = ?",
                [(rate.seconds_apart, name) for name, rate in self._rates(client).items()],
            )
            database.execute("REPLACE INTO known VALUES (?)", [client])

    def close(self) -> None:
        self._database.close()

    def _rates(self, client: int) -> dict[int, Rate]:
        if self._database.execute("SELECT 1 FROM known WHERE client = ?", [client]).fetchone():
            return {client: FOR_EACH_CLIENT}
        return {client: FOR_EACH_CLIENT, _STRANGERS: FOR_ALL_STRANGERS}
