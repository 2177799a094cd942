"""Small indexes, built from rows by the real corpus writer and the real build."""

import indexlib
from indexlib.corpus.writer import PageWriter


def store_rows(data, rows):
    """A row is a dict of corpus columns, or only a text. Rows with an id are never merged."""
    with PageWriter(data) as writer:
        for number, row in enumerate(rows):
            fields = {"id": str(number), "text": row} if isinstance(row, str) else row
            writer.add({"has_own_id": "id" in fields, **fields})


def index_of(data, rows, **options):
    store_rows(data, rows)
    indexlib.build(data)
    return indexlib.open_index(data, **options)


def ids(answer):
    return [hit.id for hit in answer.hits]


def marked(hit):
    return [hit.snippet[start:end] for start, end in hit.highlights]
