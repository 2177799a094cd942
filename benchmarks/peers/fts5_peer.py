"""SQLite's FTS5, with the Porter stemmer."""

import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

from benchmarks.peers import body_of, rows_of


def build(data: Path, folder: Path) -> None:
    with closing(sqlite3.connect(folder / "index.db")) as database, database:
        database.execute(
            "CREATE VIRTUAL TABLE pages USING fts5(id UNINDEXED, body, tokenize=porter)"
        )
        rows = ((row["id"], body_of(row)) for row in rows_of(data, ["id", "title", "text"]))
        database.executemany("INSERT INTO pages VALUES (?, ?)", rows)


class Searcher:
    def __init__(self, folder: Path) -> None:
        self._database = sqlite3.connect(folder / "index.db")

    def top(self, query: str) -> list[Any]:
        select = "SELECT rowid FROM pages WHERE pages MATCH ? ORDER BY rank LIMIT 10"
        return self._database.execute(select, (query,)).fetchall()

    def ids(self, query: str) -> list[str]:
        select = "SELECT id FROM pages WHERE rowid = ?"
        return [self._database.execute(select, row).fetchone()[0] for row in self.top(query)]

    def index_bytes(self) -> int:
        """Without the stored text."""
        return int(
            self._database.execute("SELECT sum(length(block)) FROM pages_data").fetchone()[0]
        )
