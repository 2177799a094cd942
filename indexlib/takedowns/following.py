"""Keeping the takedowns' lists of copies in step with the corpus.

Whatever makes a record searchable, or drops one, first calls `follow`: `remove`, `build` and
`compact`. Whatever reads the corpus directly asks `current_takedowns`, which writes nothing.
"""

import json
from collections import defaultdict
from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from indexlib.corpus.folders import FETCHES_FOLDER, DamagedChunkError, list_chunks
from indexlib.storage.store import DataFolder, Store, checksum, open_store
from indexlib.takedowns.log import FindingsByRule, Takedowns
from indexlib.takedowns.rules import Findings, Rule

if TYPE_CHECKING:
    from indexlib.takedowns.records import Record, Records

# Records that only the index still has, and the labels of the versions that have each.
IndexedRecords = Mapping["Record", list[str]]


class Survey(NamedTuple):
    """The result of tracing every rule through the corpus."""

    findings: FindingsByRule  # of the rules for which anything is new
    covered: dict[Rule, set[str]]  # the ids of the stored pages that each rule itself hides
    spared: dict[Rule, dict[str, str]]  # see Trace
    records: "Records"
    damage: list[DamagedChunkError]
    inputs: str


def current_takedowns(data: DataFolder | Store) -> Takedowns:
    """The takedowns, with the copies among the records stored since the last `follow`."""
    store = open_store(data)
    takedowns = Takedowns(store)
    takedowns.learn(unsaved_findings(store, takedowns))
    return takedowns


def unsaved_findings(store: Store, takedowns: Takedowns) -> FindingsByRule:
    """What `follow` would add to these takedowns."""
    return survey(store, takedowns).findings if _is_behind(store, takedowns) else {}


def follow(store: Store) -> Takedowns:
    """Hide the copies among the records that are new, for every reader."""
    takedowns = Takedowns(store)
    if _is_behind(store, takedowns):
        save_survey(takedowns, survey(store, takedowns))
    return takedowns


def follow_and_remember(store: Store) -> Takedowns:
    """`follow`, and save what will recognise later copies once records have been dropped."""
    from indexlib.takedowns.records import save_records

    takedowns, hidden = Takedowns(store), []
    if takedowns:
        found = survey(store, takedowns)
        save_survey(takedowns, found)
        named = found.records.named(takedowns.hidden)
        hidden = [each for id_ in sorted(dict(named)) for each in found.records.of(id_)]
    save_records(store, hidden)
    return takedowns


def save_survey(takedowns: Takedowns, found: Survey) -> None:
    # A damaged chunk may be put back from a backup under the same name.
    inputs = "incomplete" if found.damage else found.inputs
    if found.findings or inputs != takedowns.traced:
        takedowns.save(found.findings, inputs)


def survey(store: Store, takedowns: Takedowns, indexed: IndexedRecords | None = None) -> Survey:
    """Trace every rule through all stored records, and through any `indexed` ones."""
    from indexlib.takedowns.tracing import Tracer  # imports Arrow and NumPy

    indexed = indexed or {}
    records, damage, inputs = _read(store, takedowns, indexed)
    covered = _covered_pages(records, takedowns)
    findings, spared = {}, {}
    for rule, made_at in takedowns.rules.items():
        known = takedowns.findings(rule)
        earlier = known or Findings(records.highest_sequence, {}, {}, [])
        tracer = Tracer(records, rule, earlier, partial(takedowns.is_exempt, rule=rule))
        trace = tracer.run(covered[rule])
        former: dict[str, list[str]] = defaultdict(list)
        for record in trace.former_copies & indexed.keys():
            former[record.id] += indexed[record]
        merged = earlier.merged(Findings(earlier.since, trace.copies, former, [*trace.generic]))
        if merged != known:
            findings[rule, made_at] = merged
        spared[rule] = trace.spared
    return Survey(findings, covered, spared, records, damage, inputs)


def _is_behind(store: Store, takedowns: Takedowns) -> bool:
    return bool(takedowns) and takedowns.traced != _inputs(store, takedowns, [*list_chunks(store)])


def _inputs(store: Store, takedowns: Takedowns, chunks: list[str]) -> str:
    """A checksum of what a survey reads. The same again means that it would find nothing new."""
    log = [*list_chunks(store, FETCHES_FOLDER)] if takedowns.purged else []
    return checksum([json.dumps([sorted(takedowns.rules.items()), chunks, log]).encode()])


def _read(
    store: Store, takedowns: Takedowns, indexed: IndexedRecords
) -> tuple["Records", list[DamagedChunkError], str]:
    import pyarrow as pa

    from indexlib.takedowns.records import Records, as_table, logged_edits, read_records

    purged = takedowns.purged
    while True:
        chunks = [*list_chunks(store)]
        inputs = _inputs(store, takedowns, chunks)
        damage: list[DamagedChunkError] = []
        try:
            stored = read_records(store, chunks, damage.append)
            edits = logged_edits(store, stored, purged, damage.append) if purged else []
        except FileNotFoundError:
            continue  # a compaction moved the records
        return Records(pa.concat_tables([stored, as_table([*edits, *indexed])])), damage, inputs


def _covered_pages(records: "Records", takedowns: Takedowns) -> dict[Rule, set[str]]:
    covered: dict[Rule, set[str]] = {rule: set() for rule in takedowns.rules}
    by_name: dict[str | None, list[Rule]] = defaultdict(list)
    prefixes = {rule: rule.names() for rule in covered if rule.is_prefix}
    for rule in covered.keys() - prefixes.keys():
        for name in rule.names().exact:
            by_name[name].append(rule)
    for id_, url in records.named(takedowns.hidden):
        below = [rule for rule, names in prefixes.items() if names.has(id_) or names.has(url)]
        for rule in (*by_name[id_], *by_name[url], *below):
            covered[rule].add(id_)
    return covered
