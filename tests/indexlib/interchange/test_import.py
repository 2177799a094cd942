import gzip
import json
import os
import subprocess
import sys
from datetime import UTC, date, datetime

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from indexlib.interchange.dates import read_date
from indexlib.takedowns.visible import read_corpus
from tests.support.corpora import command
from tests.support.faults import each_fault

ROWS = [
    {"id": "1", "title": "Kites", "text": "A red kite, high above."},
    {"id": "2", "title": "Café", "text": 'She said "crèmerie"'},
]
JSONL = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)
CSV = 'id,title,text\n1,Kites,"A red kite, high above."\n2,Café,"She said ""crèmerie"""\n'
TREC = "".join(
    "<DOC>\n<DOCNO> {id} </DOCNO>\n<DOCHDR>\nhttp://a.example/{id} 10.0.0.1\nHTTP/1.0 200 OK\n"
    "</DOCHDR>\n<title>{title}</title><p>{text}\n</DOC>\n".format(**row)
    for row in ROWS
)


def parquet(table):
    sink = pa.BufferOutputStream()
    pq.write_table(table, sink)
    return sink.getvalue().to_pybytes()


PARQUET = parquet(pa.Table.from_pylist([row | {"id": float(row["id"])} for row in ROWS]))


@pytest.fixture
def imported(tmp_path, capsys):
    """Import one file. Gives the exit status, the rows and the error output."""

    def imported(content, *options, columns=("id", "title", "text")):
        path = tmp_path / "my données"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        status, _, errors = command(capsys, tmp_path / "data", "import", path, *options)
        rows = read_corpus(tmp_path / "data", columns).sort_by("id").to_pylist()
        return status, rows, errors

    return imported


EVERYDAY = {
    "jsonl": JSONL,
    "jsonl gzip": gzip.compress(JSONL.encode()),
    "jsonl BOM CRLF": "\ufeff" + JSONL.replace("\n", "\r\n\r\n"),
    "jsonl UTF-16": JSONL.encode("utf-16"),
    "jsonl comments": f"# exported today\n\n{JSONL}// end",
    "jsonl numeric ids": JSONL.replace('"1"', "1").replace('"2"', "2.0"),
    "jsonl other names": JSONL.replace('"id"', '"_id"').replace('"text"', '"Contents"'),
    "json array": json.dumps(ROWS),
    "json indented": json.dumps(ROWS, indent=2),
    "csv": CSV,
    "csv cp1252": CSV.encode("cp1252"),
    "csv CR": CSV.replace("\n", "\r"),
    "csv title above": f"Export of 2024,,\n\n{CSV},,\n# end",
    "csv header case": CSV.replace("id,title,text", " ID , Title , TEXT ,"),
    "csv joined": CSV.replace("\n2,", "\n\ufeffid,title,text\n2,"),
    "csv semicolons": "sep=;\nid;title;text\n" + "\n".join(";".join(r.values()) for r in ROWS),
    "tsv UTF-16": "\r\n".join(map("\t".join, [ROWS[0], *(r.values() for r in ROWS)])).encode(
        "utf-16"
    ),
    "parquet": PARQUET,
    "parquet gzip": gzip.compress(PARQUET),
    "trec": TREC,
    "trec CR": TREC.replace("\n", "\r"),
    "trec one line": TREC.replace("\n</DOC>\n", "</DOC>"),
    "trec UTF-16 gzip": gzip.compress(TREC.encode("utf-16")),
}


@pytest.mark.parametrize("variant", EVERYDAY)
def test_a_file_as_people_save_it_gives_the_clean_result(imported, variant):
    assert imported(EVERYDAY[variant]) == (0, ROWS, "")


def test_html_is_converted_and_a_url_is_made_canonical(imported):
    row = {"url": "A.example/x/../k#top", "html": "<title>K</title><nav><a href=b>é</a></nav><p>Hi"}
    _, (page,), _ = imported(json.dumps(row), columns=None)
    assert (page["id"], page["has_own_id"]) == ("https://a.example/k", False)
    assert (page["title"], page["text"], page["filetype"]) == ("K", "Hi", "html")
    assert page["links"] == [{"target": "https://a.example/b", "text": "é", "nofollow": False}]


def test_flags_may_be_spelt_as_a_spreadsheet_does(imported):
    status, rows, _ = imported(
        "id,text,noindex\n1,a,TRUE\n2,b,no\n3,c,\n", columns=("id", "noindex")
    )
    assert (status, [row["id"] for row in rows if not row["noindex"]]) == (0, ["2", "3"])


def test_odd_text_is_kept_as_text(imported):
    text = "two\nlines  \x1b[31m \u2028 <b>"
    lines = [{"id": "007", "text": text}, {"id": "b", "text": "\ud800"}, {"id": "c", "text": None}]
    _, rows, _ = imported("\n".join(map(json.dumps, lines)), columns=["id", "text"])
    assert [(row["id"], row["text"]) for row in rows] == [("007", text), ("b", "\ufffd"), ("c", "")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (JSONL + '{"id": 3, "te', "line 3: it isn't JSON"),
        (JSONL + "[1]", "line 3: it isn't an object"),
        (JSONL + '{"text": "x"}', "line 3: it has text, but needs an `id` or a `url`"),
        (JSONL + '{"id": " ", "text": "x"}', "line 3: its `id` or `url` is empty"),
        (JSONL + '{"id": 3, "text": "", "noindex": "maybe"}', "line 3: `noindex` is 'maybe'"),
        (JSONL + '{"id": 3, "text": {}}', "line 3: its `text` is a dict"),
        (JSONL + '{"url": "http://[x", "text": ""}', "line 3: 'http://[x' isn't a URL"),
        (JSONL + '{"id": 3, "text": ' + "[" * 100_000, "line 3: it is nested too deeply"),
        (CSV + "3,T,one, two\n", "line 4: it has 4 fields, but the header has 3"),
        (CSV + '3,T,"open\n4,T,next\n5,T,"x"\n', "line 4: a quote isn't closed"),
        (CSV + '3,T,"cut off', "line 4: a quote isn't closed"),
        (TREC + "<DOC>\n<DOCNO>3</DOCNO>\ncut off", "line 17: this <DOC> has no </DOC>"),
        ("<DOC>\n<DOCNO>0</DOCNO>\n" + TREC, "line 1: this <DOC> has no </DOC>"),
        (TREC + "<DOC>\n<TEXT>x</TEXT>\n</DOC>", "line 17: this <DOC> has no <DOCNO>"),
    ],
    ids=lambda value: value[-20:],
)
def test_a_bad_row_is_named_and_the_good_ones_are_kept(imported, content, message):
    status, rows, errors = imported(content)
    assert (status, rows) == (1, ROWS)
    assert message in errors


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("id,text\n", "hold no documents"),
        ("name,words\na,b", "no header names"),
        ("id,text,text\n1,a,b", "two columns are named text"),
        (b"PK\x03\x04", "save it as CSV"),
        ("<!DOCTYPE html><p>x", "Crawl the folder"),
        (PARQUET[:-20], "isn't a whole Parquet file"),
        (parquet(pa.table({"a": [1]})), "has the columns a"),
        (gzip.compress(JSONL.encode())[:-12], "unfinished gzip"),
        ("WARC/9\r\nnonsense", "isn't a WARC record"),
    ],
    ids=range(10),
)
def test_a_file_that_cannot_be_read_is_refused_with_the_cause(imported, content, message):
    status, rows, errors = imported(content)
    assert (status, rows) == (1, [])
    assert message in errors


def test_a_missing_file_stops_the_import_before_it_starts(tmp_path, capsys):
    (tmp_path / "a").write_text(JSONL)
    status, _, errors = command(capsys, tmp_path / "data", "import", tmp_path / "a", tmp_path / "b")
    assert (status, len(read_corpus(tmp_path / "data"))) == (1, 0)
    assert "b doesn't exist" in errors


def test_what_is_left_out_or_replaced_is_told(tmp_path, capsys):
    (tmp_path / "a").write_text("id,text,author,date\n1,old,x,01/02/2024\n1,new,y,\n")
    status, out, errors = command(capsys, tmp_path, "import", tmp_path / "a", "--json")
    assert (status, json.loads(out)["repeated"]) == (0, 1)
    assert "aren't imported: author" in errors
    assert "line 2: `date` is left out, since '01/02/2024' could be day or month first" in errors
    assert read_corpus(tmp_path, ["text"]).to_pylist() == [{"text": "new"}]


@pytest.mark.parametrize(
    "value",
    [
        *("2024-03-25", "2024/3/25", "20240325", "25.03.2024", "25/03/24", "3/25/2024"),
        *("25 March 2024", "Mar 25th, 2024", "25-Mar-24", "Monday, 25 March 2024"),
        *("Mon, 25 Mar 2024 01:00:00 +0100", "3/25/2024 12:00 AM", "2024-03-25T00:00:00Z"),
        *(1711324800, "1711324800000", 45376, date(2024, 3, 25)),
    ],
)
def test_dates_in_other_spellings(value):
    assert read_date(value) == datetime(2024, 3, 25, tzinfo=UTC)


def test_an_ambiguous_date_needs_an_order():
    assert (read_date("01/02/2024", "dmy").month, read_date("01/02/2024", "mdy").month) == (2, 1)
    for value in ("01/02/2024", "soon", "31/31/2024", "12", "9" * 40):
        with pytest.raises(ValueError, match=r"--date-order|isn't a date"):
            read_date(value)


def test_after_any_fault_the_same_command_finishes_the_job(tmp_path, capsys):
    (tmp_path / "old").write_text('{"id": "0", "text": "before"}')
    (tmp_path / "new").write_text(JSONL)
    for number, fault in enumerate(each_fault()):
        data = tmp_path / str(number)
        command(capsys, data, "import", tmp_path / "old")
        status = None
        with fault:
            status, _, errors = command(capsys, data, "import", tmp_path / "new")
            assert status == 0 or "run the command again" in errors
        ids = sorted(read_corpus(data, ["id"], on_damage=pytest.fail)["id"].to_pylist())
        assert ids == ["0", "1", "2"] or (status != 0 and ids == ["0"]), fault
        assert command(capsys, data, "import", tmp_path / "new")[0] == 0
        assert len(read_corpus(data, ["id"])) == 3
        assert command(capsys, data, "check")[0] == 0, fault


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux limits memory")
def test_endless_records_are_refused_under_caps_on_memory_and_time(tmp_path):
    endless = gzip.compress(b"x" * (1 << 20)) * 5000
    starts = {"a": b'{"id": 1, "text": "', "b": b"id,text\n1,", "c": b"<DOC><DOCNO>1</DOCNO>"}
    for name, start in starts.items():
        (tmp_path / name).write_bytes(gzip.compress(start) + endless)
    capped = 'ulimit -t 30; ulimit -d 1500000; exec "$0" -m indexlib import a b c'
    finished = subprocess.run(
        ["sh", "-c", capped, sys.executable],
        cwd=tmp_path,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        capture_output=True,
        text=True,
    )
    assert finished.returncode == 1
    assert finished.stderr.count("longer than 67,108,864 characters") == 2
    assert "no </DOC> within 100 MB" in finished.stderr
