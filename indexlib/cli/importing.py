"""`import`: add documents from files to the corpus."""

import math
import sys
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

import msgspec

from indexlib.cli.reporting import add_json_option, data_option, report
from indexlib.corpus.writer import PageWriter
from indexlib.errors import InputError, UsageError
from indexlib.interchange.dates import DATE_ORDERS
from indexlib.interchange.entries import Entry, Rejected, Remark
from indexlib.interchange.reading import FORMATS, FileReader
from indexlib.maintenance.demo import discard_old_demo
from indexlib.sources.current import CurrentConfig
from indexlib.sources.model import IMPORTED, Name
from indexlib.terminal import counted, printable
from pipelines.convert.converter import Converter
from pipelines.importer import ImportCounts, Importer

_MOST_NOTICES_SHOWN = 50
_ENTRIES_PER_PROGRESS = 500


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs="+", metavar="FILE", help="plain, gzip or zstd; - is standard input")
    add("--format", choices=FORMATS, help="of all the files (default: told by their bytes)")
    add("--date-order", choices=DATE_ORDERS, help="how to read a date such as 01/02/2024")
    add(
        "--source",
        default=IMPORTED,
        metavar="NAME",
        help=f"the source that the documents belong to (default: {IMPORTED})",
    )
    add_json_option(parser)


def run(arguments: Namespace) -> int:
    for name in arguments.files:
        if name != "-" and (not Path(name).exists() or Path(name).is_dir()):
            what = "is a folder" if Path(name).is_dir() else "doesn't exist"
            raise InputError(f"{name} {what}. Name the files to import; nothing was imported.")
    _check_source(arguments.data, arguments.source)
    discard_old_demo(arguments.data)
    notices = _Notices()
    with Converter() as converter, PageWriter(arguments.data, max_seconds=math.inf) as writer:
        importer = Importer(writer, converter, notices.add, arguments.source)
        reader = FileReader(arguments.format, arguments.date_order)
        for name in arguments.files:
            try:
                importer.add(_with_progress(reader.read(name), name))
            except InputError as error:
                notices.show("error", str(error))
        importer.add(reader.finish())
        importer.finish()
    counts = importer.counts()
    if not counts.imported and not counts.removals and not notices.counts["error"]:
        notices.show("error", "The files hold no documents. Check that they are the right ones.")
    notices.finish()
    report(arguments, vars(counts), _summary(counts, arguments.data))
    return 1 if notices.counts["error"] else 0


def _check_source(data: str, name: str) -> None:
    try:
        msgspec.convert(name, Name)
    except msgspec.ValidationError:
        raise UsageError(
            f"--source {name!r} is no name for a source. Use up to 64 letters, digits, dots, "
            "hyphens and underscores."
        ) from None
    current = CurrentConfig(data)
    current.checked()  # the mistake may be in the entry that makes this source private
    if name in current.retired:
        raise UsageError(
            f"the source {name} was dropped, so its documents would be hidden. Add a [[source]] "
            f'with name = "{name}" to {current.path}, or give another name with --source.'
        )


class _Notices:
    """Prints errors and warnings as they come, but not thousands of them."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()

    def add(self, notice: Rejected | Remark) -> None:
        level = "error" if isinstance(notice, Rejected) else "warning"
        if self.counts[level] < _MOST_NOTICES_SHOWN:
            self.show(level, f"{notice.place}: {notice.cause}.")
        else:
            self.counts[f"more {level}"] += 1

    def show(self, level: str, message: str) -> None:
        self.counts[level] += 1
        print(f"{level}: {printable(message)}", file=sys.stderr)

    def finish(self) -> None:
        for level in ("warning", "error"):
            if count := self.counts[f"more {level}"]:
                print(f"... and {counted(count, f'more {level}')}.", file=sys.stderr)


def _with_progress(entries: Iterable[Entry], name: str) -> Iterator[Entry]:
    if not sys.stderr.isatty():
        yield from entries
        return
    from rich.console import Console
    from rich.text import Text

    with Console(stderr=True).status("Reading") as status:
        for count, entry in enumerate(entries):
            if count % _ENTRIES_PER_PROGRESS == 0:
                status.update(Text(f"{printable(name)}: {count:,} read"))
            yield entry


def _summary(counts: ImportCounts, data: str) -> Iterator[str]:
    yield f"Imported {counted(counts.imported, 'document')}."
    if counts.repeated:
        yield f"Of those, {counts.repeated:,} gave way to a later one with the same id or URL."
    if counts.removals:
        yield f"Pages noted as moved or gone: {counts.removals:,}."
    for kind, count in sorted(counts.skipped.items()):
        yield f"Skipped {kind}: {count:,}."
    if counts.rejected:
        yield f"Rejected {counted(counts.rejected, 'document')}: mend the file and import it again."
    if counts.imported:
        yield f"Next: freshdex build{data_option(data)}"
