"""A build after 1% of the Pages set changed, beside a full build.

Builds are timed as whole processes. The incremental index is checked against the full one.
"""

import argparse
import random
import shutil
import tempfile
from pathlib import Path
from typing import Any

import indexlib
from benchmarks import corpora
from benchmarks.measuring import Usage, print_table, run_python
from indexlib.corpus.writer import PageWriter
from indexlib.sketches import fingerprint, sketch
from indexlib.takedowns.visible import scan_corpus

CHANGED_SHARE = 0.01


def change_pages(data: Path, rng: random.Random, with_links: bool) -> list[str]:
    """Give some pages a new sentence and, `with_links`, a new link for an old one."""
    urls = indexlib.read_corpus(data, ["url"])["url"].to_pylist()
    rows: list[dict[str, Any]] = []
    for table in scan_corpus(data):
        chosen = rng.sample(range(len(table)), round(CHANGED_SHARE * len(table)))
        rows += table.take(chosen).to_pylist() if chosen else []
    with PageWriter(data, max_seconds=float("inf")) as writer:
        for row in rows:
            title, text = row["title"] or "", f"{row['text']}\nRevised in round {rng.random()}."
            row |= {"text": text, "fingerprint": fingerprint(title, text), "fetched_at": None}
            if with_links:
                link = {"target": rng.choice(urls), "text": title, "nofollow": False}
                row["links"] = [*(row["links"] or [])[:-1], link]
            writer.add(row | {"sketch": sketch(title, text)})
    return [row["title"] for row in rows if row["title"]]


def top_tens(data: Path, queries: list[str]) -> list[list[tuple[str, float]]]:
    index = indexlib.open_index(data)
    try:
        quoted = ('"' + query.replace('"', " ") + '"' for query in queries)
        return [[(hit.id, hit.score) for hit in index.search(query).hits] for query in quoted]
    finally:
        index.close()


def compare(data: Path, rng: random.Random, with_links: bool) -> tuple[Usage, Usage]:
    queries = change_pages(data, rng, with_links)
    incremental = run_python("-m", "indexlib", "build", "--data", data)
    answers = top_tens(data, queries)
    full = run_python("-m", "indexlib", "build", "--full", "--data", data)
    if answers != top_tens(data, queries):
        raise SystemExit("The incremental and the full index gave different answers.")
    return incremental, full


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3, help="the best of so many is shown")
    rounds = parser.parse_args().rounds
    rng, rows = random.Random(0), []
    with tempfile.TemporaryDirectory() as folder:
        data = Path(folder)
        shutil.copytree(corpora.pages() / "corpus", data / "corpus")
        run_python("-m", "indexlib", "build", "--data", data)
        for name, with_links in (("text", False), ("text and links", True)):
            incremental, full = zip(
                *(compare(data, rng, with_links) for _ in range(rounds)), strict=True
            )
            row: list[object] = [name]
            for clock in ("wall_seconds", "cpu_seconds"):
                part, whole = (min(getattr(u, clock) for u in runs) for runs in (incremental, full))
                row += [part, whole, f"{part / whole:.1%}"]
            rows.append(row)
    header = ["Changed", "Wall, s", "Full", "Share", "CPU, s", "Full", "Share"]
    print_table("A build after 1% of the pages changed", header, rows)


if __name__ == "__main__":
    main()
