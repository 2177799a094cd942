"""Other engines behind one small interface. Each module has `build(data, folder)` and `Searcher`.

`python -m benchmarks.peers NAME DATA FOLDER` builds one, so that a whole process can be timed.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

KINDS = ("term", "AND", "OR", "phrase")


def rows_of(data: Path, columns: list[str]) -> Iterator[dict[str, Any]]:
    """The corpus's documents, read from its Parquet files as Freshdex reads them."""
    import pyarrow.parquet as pq

    for file in sorted((data / "corpus" / "pages").glob("*.parquet")):
        for batch in pq.ParquetFile(file).iter_batches(2048, columns=[*columns, "deleted"]):
            yield from (row for row in batch.to_pylist() if not row["deleted"])


def body_of(row: dict[str, Any]) -> str:
    """Title and text as one field, which is what plain BM25 searches."""
    return "\n".join(filter(None, (row["text"], row["title"])))


def words_of(query: str) -> list[str]:
    return re.findall(r"\w+", query.lower())


def spell(words: list[str], kind: str) -> str:
    """In the syntax that all the engines share."""
    return f'"{" ".join(words)}"' if kind == "phrase" else f" {kind} ".join(words)
