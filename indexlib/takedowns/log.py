"""The log of takedowns. It lies outside all index versions, so no rollback brings a page back.

Each change is a new file, and for each target the latest change wins. So writers need no lock, and
a listing of the folder shows whether anything has changed. The files also name the copies that
tracing has found, so a search never has to read the corpus.
"""

import copy
import time
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, Self

from indexlib.storage import open_store
from indexlib.storage.sealed_json import read_json, write_json
from indexlib.storage.store import DataFolder, Store, unique_stem
from indexlib.takedowns.rules import Findings, Names, Rule, in_both_schemes

FOLDER = "takedowns"
RECORDS_FOLDER = "takedowns/records"
REACH_FOLDER = "takedowns/reach"
FORMAT_VERSION = 2
REMEDY = "Restore it from a backup; or delete it, and repeat the removals that it held."

_MAX_FILES = 16
_HIDDEN, _HIDDEN_PATH, _EXEMPT = "hidden", "hidden path", "exempt"
_PURGED, _REFETCH, _PURGE_BEGAN = "purged", "refetch", "purge"


class _Change(NamedTuple):
    """Turns one fact about one target on or off."""

    at: int
    fact: str
    target: str
    is_prefix: bool
    is_on: bool


_Fact = tuple[str, str, bool, bool]  # a change without its time

# Findings by the rule and the time that it was made, so that a rule made again starts afresh.
FindingsByRule = Mapping[tuple[Rule, int], Findings]


class Takedowns:
    """A snapshot of the takedowns. Targets are ids or canonical URLs; http and https are one.

    `exact` and `prefixes` are all that is hidden, copies included. `rules` has the time at which
    each was made. `traced` is the checksum that came with the latest findings.
    """

    exact: frozenset[str]
    prefixes: tuple[str, ...]
    rules: dict[Rule, int]
    traced: str
    _traced_at: int

    def __init__(self, data: DataFolder | Store) -> None:
        self._store = open_store(data)
        self.reload()

    def __bool__(self) -> bool:
        return bool(self.exact or self.prefixes)

    def hides(self, id_or_url: str) -> bool:
        """Whether a rule covers this name, or it is a known copy."""
        return id_or_url in self.exact or id_or_url.startswith(self.prefixes)

    @property
    def hidden(self) -> Names:
        return Names(self.exact, self.prefixes)

    def is_purged(self, id_or_url: str) -> bool:
        """Whether a purge erased the page, and it is still taken down."""
        return self.hides(id_or_url) and bool(self._turned_on_at(_PURGED, id_or_url))

    def in_version(self, label: str) -> Self:
        """Return a snapshot that also hides the copies in the version with this label."""
        former = [
            name
            for (rule, _), findings in self._findings.items()
            for name, labels in findings.former_copies.items()
            if label in labels and not self.is_exempt(name, rule)
        ]
        widened = copy.copy(self)
        widened.exact = self.exact.union(former)
        return widened

    def findings(self, rule: Rule) -> Findings | None:
        """Return what tracing the rule has found, or None if it has not been traced yet."""
        return self._findings.get((rule, self.rules.get(rule, 0)))

    def copies(self, rule: Rule | None = None) -> dict[str, str]:
        """The copies that one rule hides, or that any does, and the page that each copies."""
        return {
            name: original
            for each in ([rule] if rule else self.rules)
            if (findings := self.findings(each))
            for name, original in sorted(findings.copies.items())
            if not self.is_exempt(name, each)
        }

    def is_exempt(self, name: str, rule: Rule) -> bool:
        """Whether the page was restored alone after the rule was made."""
        return self._turned_on_at(_EXEMPT, name) > self.rules[rule]

    def has_changed(self) -> bool:
        """Whether the log differs from this snapshot. Costs one listing of a small folder."""
        return self._list() != self._files

    def reload(self) -> None:
        """Read the log again."""
        while True:
            files = self._list()
            try:
                contents = [read_json(self._store, name, FORMAT_VERSION, REMEDY) for name in files]
            except FileNotFoundError:
                continue  # a writer folded the files into one
            if self._list() == files:
                break
        self._files = files
        self._changes: dict[tuple[str, str, bool], _Change] = {}
        self._findings: dict[tuple[Rule, int], Findings] = {}
        self._traced_at, self.traced = max(
            (content["traced"] for content in contents if "traced" in content), default=(0, "")
        )
        self._adopt(
            [_Change(*change) for content in contents for change in content["changes"]],
            [
                ((Rule(*rule), at), Findings(*findings))
                for content in contents
                for rule, at, findings in content.get("findings", ())
            ],
        )

    def add(self, target: str, *, prefix: bool = False) -> bool:
        """Hide a page, or all below a prefix. False if that was done already."""
        self.reload()
        rule = Rule.of(target, prefix=prefix)
        is_new = rule not in self.rules
        # Written even so: an earlier attempt may have failed before its file was durable.
        self._write([_Change(self.rules.get(rule) or self._now(), *_fact_of(rule, True))])
        return is_new

    def remove(self, target: str, *, prefix: bool = False) -> bool:
        """Undo `add`, and show the copies that it hid. False if there was no such takedown.

        Pages that this uncovers, but that were purged, are queued for a fresh fetch.
        """
        self.reload()
        names = in_both_schemes(target)
        lifted = [rule for rule in self.rules if rule.target in names and rule.is_prefix == prefix]
        if lifted:
            self._uncover([_fact_of(rule, False) for rule in lifted])
        return bool(lifted)

    def exempt(self, name: str) -> None:
        """Stop hiding a page as a copy, for the takedowns that exist now."""
        self.reload()
        self._uncover([(_EXEMPT, name, False, True)])

    def learn(self, findings: FindingsByRule) -> None:
        """Hide these copies in this snapshot alone. Findings of lifted rules are ignored."""
        self._adopt([], findings.items())

    def save(self, findings: FindingsByRule, traced: str) -> None:
        """Hide these copies for everyone. `traced` is a checksum of what they were found from."""
        self.reload()
        self._write([], findings, traced)

    def mark_purged(self, ids: Iterable[str]) -> None:
        """Note that these pages are about to be erased."""
        facts = [(_PURGED, id_, False, True) for id_ in ids]
        self._record([*facts, (_PURGE_BEGAN, "", False, True)])

    @property
    def purged(self) -> list[str]:
        """Ids of the pages that a purge erased, and that have not been restored since."""
        return self._targets(_PURGED)

    @property
    def last_purge(self) -> int:
        """When pages were last marked as purged; 0 if never."""
        return self._turned_on_at(_PURGE_BEGAN, "")

    @property
    def to_refetch(self) -> list[str]:
        """Ids of pages that were purged and then restored. The crawler fetches them afresh."""
        return self._targets(_REFETCH)

    def mark_refetched(self, ids: Iterable[str]) -> None:
        """Take pages off `to_refetch`, once they are safely in the frontier."""
        self._record([(_REFETCH, id_, False, False) for id_ in ids])

    def _targets(self, fact: str) -> list[str]:
        return sorted(c.target for c in self._changes.values() if c.fact == fact and c.is_on)

    def _turned_on_at(self, fact: str, target: str) -> int:
        """When a fact about a page was turned on, in either scheme; 0 if it is off."""
        changes = (self._changes.get((fact, name, False)) for name in in_both_schemes(target))
        return max((change.at for change in changes if change and change.is_on), default=0)

    def _list(self) -> list[str]:
        return [name for name in self._store.list(FOLDER) if name.endswith(".json")]

    def _adopt(
        self, changes: list[_Change], findings: Iterable[tuple[tuple[Rule, int], Findings]] = ()
    ) -> None:
        ordered = sorted([*self._changes.values(), *changes])
        self._changes = {(c.fact, c.target, c.is_prefix): c for c in ordered}
        self.rules = {
            _rule_of(change): change.at
            for change in self._changes.values()
            if change.is_on and change.fact in (_HIDDEN, _HIDDEN_PATH)
        }
        merged = dict(self._findings)
        for key, found in findings:
            merged[key] = merged[key].merged(found) if key in merged else found
        self._findings = {key: merged[key] for key in self.rules.items() if key in merged}
        names = [*(rule.names() for rule in self.rules), Names.of(self.copies())]
        self.exact = frozenset(name for each in names for name in each.exact)
        self.prefixes = tuple(sorted({prefix for each in names for prefix in each.prefixes}))

    def _now(self) -> int:
        """Later than every stored change, whatever this clock or an earlier one has said."""
        latest = max([self._traced_at, *(change.at for change in self._changes.values())])
        return max(time.time_ns() // 1000, latest + 1)

    def _uncover(self, facts: list[_Fact]) -> None:
        """Record facts that hide less, and queue the purged pages that they uncover."""
        at, after = self._now(), copy.copy(self)
        after._adopt([_Change(at, *fact) for fact in facts])
        uncovered = [id_ for id_ in self.purged if not after.hides(id_)]
        unmarked = [(_PURGED, id_, False, False) for id_ in uncovered]
        queued = [(_REFETCH, id_, False, True) for id_ in uncovered]
        self._write([_Change(at, *fact) for fact in (*facts, *unmarked, *queued)])

    def _record(self, facts: list[_Fact]) -> None:
        if facts:
            self.reload()
            at = self._now()
            self._write([_Change(at, *fact) for fact in facts])

    def _write(
        self, changes: list[_Change], findings: FindingsByRule | None = None, traced: str = ""
    ) -> None:
        findings = findings or {}
        content: dict[str, Any] = {"traced": [self._now(), traced]} if traced else {}
        folded = self._files if len(self._files) >= _MAX_FILES else []
        if folded:
            whole = copy.copy(self)
            whole._adopt(changes, findings.items())
            changes, findings = [*whole._changes.values()], whole._findings
            content.setdefault("traced", [self._traced_at, self.traced])
        content["changes"] = changes
        content["findings"] = [(*key, found) for key, found in findings.items()]
        write_json(self._store, f"{FOLDER}/{unique_stem()}", FORMAT_VERSION, content)
        for name in folded:
            self._store.delete(name)
        self.reload()


def _fact_of(rule: Rule, is_on: bool) -> _Fact:
    return _HIDDEN_PATH if rule.extent == "path" else _HIDDEN, rule.target, rule.is_prefix, is_on


def _rule_of(change: _Change) -> Rule:
    if change.fact == _HIDDEN_PATH:
        return Rule(change.target, "path")
    return Rule(change.target, "text" if change.is_prefix else "page")
