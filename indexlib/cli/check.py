"""`check`: verify every stored file. Exits with 1 if any is damaged."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from indexlib.cli.reporting import add_json_option, report
from indexlib.errors import FreshdexError
from indexlib.maintenance.checking import check
from indexlib.storage import open_store
from indexlib.terminal import counted


def configure(parser: ArgumentParser) -> None:
    add_json_option(parser)


def run(arguments: Namespace) -> int:
    store = open_store(arguments.data)
    if store.is_local and not Path(arguments.data).is_dir():
        raise FreshdexError(f"there is no folder {arguments.data}. Name another with --data.")
    files, problems = check(store)
    lines = [line for p in problems for line in (f"{p.file} {p.problem}.", f"  {p.remedy}")]
    found = counted(len(problems), "problem") if problems else "all are intact"
    lines.append(f"Checked {counted(files, 'file')}: {found}.")
    fields = {"ok": not problems, "files": files, "problems": [p._asdict() for p in problems]}
    report(arguments, fields, lines if files else [f"Nothing is stored in {store.describe('')}."])
    return 1 if problems else 0
