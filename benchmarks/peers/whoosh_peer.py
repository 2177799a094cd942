"""Whoosh, with its stemming analyzer."""

import sys
from pathlib import Path

from whoosh import analysis, fields, index, qparser

from benchmarks.peers import body_of, rows_of, words_of


def build(data: Path, folder: Path) -> None:
    analyzer = analysis.StemmingAnalyzer(stoplist=None, minsize=1)
    schema = fields.Schema(
        id=fields.ID(stored=True),
        title=fields.TEXT(analyzer, stored=True),
        body=fields.TEXT(analyzer, stored=True),
    )
    with index.create_in(str(folder), schema).writer(limitmb=256) as writer:
        for row in rows_of(data, ["id", "title", "text"]):
            writer.add_document(id=row["id"], title=row["title"] or "", body=body_of(row))


class Searcher:
    def __init__(self, folder: Path) -> None:
        self._searcher = index.open_dir(str(folder)).searcher()
        self._parser = qparser.QueryParser("body", self._searcher.schema)

    def top(self, query: str) -> list[tuple[float, int]]:
        return list(self._searcher.search(self._parser.parse(query), limit=10).top_n)

    def ids(self, query: str) -> list[str]:
        return [self._searcher.stored_fields(number)["id"] for _, number in self.top(query)]

    def ids_for_words(self, query: str) -> list[str]:
        schema = self._searcher.schema
        parser = qparser.MultifieldParser(["title", "body"], schema, group=qparser.OrGroup)
        words = [word for word in words_of(query) if word not in analysis.STOP_WORDS]
        return [hit["id"] for hit in self._searcher.search(parser.parse(" ".join(words)), limit=10)]


if __name__ == "__main__":
    print(*Searcher(Path(sys.argv[1])).ids(sys.argv[2]), sep="\n")
