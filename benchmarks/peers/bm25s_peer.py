"""bm25s, with English stemming and stop words. It has no positions, and no AND."""

import json
from pathlib import Path
from typing import Any

import bm25s
from Stemmer import Stemmer

from benchmarks.peers import body_of, rows_of

_STEMMER = Stemmer("english")


def build(data: Path, folder: Path) -> None:
    rows = list(rows_of(data, ["id", "title", "text"]))
    tokens = bm25s.tokenize([body_of(row) for row in rows], stemmer=_STEMMER, show_progress=False)
    model = bm25s.BM25()
    model.index(tokens, show_progress=False)
    model.save(str(folder), show_progress=False)
    (folder / "ids.store").write_text(json.dumps([row["id"] for row in rows]))


class Searcher:
    def __init__(self, folder: Path) -> None:
        self._model = bm25s.BM25.load(str(folder), show_progress=False)
        self._ids: list[str] = json.loads((folder / "ids.store").read_text())

    def top(self, query: str) -> Any:
        tokens = bm25s.tokenize(query, stemmer=_STEMMER, return_ids=False, show_progress=False)
        return self._model.retrieve(tokens, k=10, show_progress=False)[0][0]

    def ids(self, query: str) -> list[str]:
        return [self._ids[number] for number in self.top(query)]

    ids_for_words = ids
