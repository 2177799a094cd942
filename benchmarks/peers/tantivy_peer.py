"""tantivy, with English stemming and positions, and the fields that Freshdex has of a page."""

from itertools import islice
from pathlib import Path
from typing import Any

import tantivy

from benchmarks.peers import body_of, rows_of, words_of

OTHER_FIELDS = ("title", "url", "description", "headings", "emphasis")
_HEAP_BYTES = 512_000_000
_SAMPLE = 2000


def build(data: Path, folder: Path) -> None:
    schema = tantivy.SchemaBuilder()
    schema.add_text_field("id", stored=True, tokenizer_name="raw", index_option="basic")
    # An unused field would cost tantivy a byte for each document.
    sample = list(islice(rows_of(data, list(OTHER_FIELDS)), _SAMPLE))
    used = [name for name in OTHER_FIELDS if any(row[name] for row in sample)]
    for name in ("body", *used):
        is_stored = name not in ("headings", "emphasis")
        schema.add_text_field(name, stored=is_stored, tokenizer_name="en_stem")
    writer = tantivy.Index(schema.build(), str(folder)).writer(_HEAP_BYTES)
    for row in rows_of(data, list({"id", "text", "title", *used})):
        fields = {name: row[name] for name in used if row[name]}
        writer.add_document(tantivy.Document(id=row["id"], body=body_of(row), **fields))
    writer.commit()
    writer.wait_merging_threads()


class Searcher:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._index = tantivy.Index.open(str(folder))
        self._searcher: Any = self._index.searcher()

    def top(self, query: str) -> Any:
        return self._searcher.search(self._index.parse_query(query, ["body"]), 10, count=False).hits

    def count(self, query: str) -> int:
        found = self._searcher.search(self._index.parse_query(query, ["body"]), 10, count=True)
        return int(found.count)

    def ids(self, query: str) -> list[str]:
        return [self._searcher.doc(address)["id"][0] for _, address in self.top(query)]

    def results(self, query: str) -> list[tuple[Any, ...]]:
        """The top ten with their ids, titles and snippets."""
        parsed = self._index.parse_query(query, ["body"])
        snippets = tantivy.SnippetGenerator.create(
            self._searcher, parsed, self._index.schema, "body"
        )
        results = []
        for _, address in self._searcher.search(parsed, 10, count=False).hits:
            document = self._searcher.doc(address)
            snippet = snippets.snippet_from_doc(document)
            heading = document.get_first("id"), document.get_first("title")
            results.append((*heading, snippet.fragment(), snippet.highlighted()))
        return results

    def ids_for_words(self, query: str) -> list[str]:
        has_titles = '"title"' in (self._folder / "meta.json").read_text()
        fields = ["title", "body"] if has_titles else ["body"]
        parsed, _ = self._index.parse_query_lenient(" ".join(words_of(query)), fields)
        hits = self._searcher.search(parsed, 10).hits
        return [self._searcher.doc(address)["id"][0] for _, address in hits]
