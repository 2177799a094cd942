"""Files as earlier releases wrote them, for cases that the recorded data folders lack."""

import shutil

import pyarrow as pa
import pyarrow.parquet as pq

from indexlib.corpus.folders import PAGES_FOLDER
from indexlib.storage import open_store
from indexlib.storage.store import checksum, unique_stem
from indexlib.takedowns.visible import read_corpus
from tests.support.corpora import add


def add_in_format_1(data, row):
    add(data / "scratch", row)
    table = read_corpus(data / "scratch").drop_columns(["sequence", "body_sketch"])
    shutil.rmtree(data / "scratch")
    footer = b'{"format": 1}'
    notes = {"freshdex": footer, "freshdex.checksum": checksum([footer])}
    pq.write_table(table.replace_schema_metadata(notes), sink := pa.BufferOutputStream())
    open_store(data).write_sealed(f"{PAGES_FOLDER}/{unique_stem()}", "parquet", [sink.getvalue()])
