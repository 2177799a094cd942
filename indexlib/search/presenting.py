"""Turns a query's winners into hits, with as much detail as the deadline allows."""

from collections.abc import Sequence
from math import inf

from indexlib.errors import OutOfTimeError
from indexlib.query import deadline
from indexlib.search.coordinator import Group, Ranker
from indexlib.search.highlights import marks_of
from indexlib.search.results import Hit
from indexlib.search.shards import Candidate, Mark, Shards

# Under a deadline, hits are fetched this many at a time, so that those that are done can be kept.
HITS_IN_A_BATCH = 50
# Of the time left. The rest is for hits without highlights.
_SNIPPETS_SHARE = 0.75


class Presenter:
    """For one query. `timed_out` says whether anything was left out."""

    def __init__(self, shards: Shards) -> None:
        self._shards = shards
        self._has_ended_early = False
        self.timed_out = False

    def hits(
        self, groups: list[Group], start: int, end: int, explainer: Ranker | None
    ) -> list[Hit]:
        """Hits `start` to `end` of the groups in turn. Explanations get the time that is left."""
        parts = []
        for group in groups:
            if winners := group.ranked[start:end]:
                parts.append((group, winners, self._with_snippets(group, winners)))
            if self._has_ended_early:
                break
            start, end = max(0, start - len(group.ranked)), max(0, end - len(group.ranked))
        if explainer:
            return [hit for part in parts for hit in self._explained(explainer, *part)]
        return [hit for _, _, hits in parts for hit in hits]

    def _with_snippets(self, group: Group, winners: list[Candidate]) -> list[Hit]:
        """When time runs short, later snippets are the openings of their pages. When it has run
        out, the list ends early, though never before its first batch."""
        size = len(winners) if deadline.seconds_left() == inf else HITS_IN_A_BATCH
        hits: list[Hit] = []
        done = 0
        marks = marks_of(group.request.plan)
        try:
            with deadline.share_of_time_left(_SNIPPETS_SHARE):
                while done < len(winners):
                    deadline.check()
                    hits += self._fetch(group, winners[done : done + size], marks)
                    done += size
        except OutOfTimeError:
            self.timed_out = True
        try:
            for start in range(done, len(winners), size):
                with deadline.within(deadline.seconds_left() if start else None):
                    deadline.check()
                    hits += self._fetch(group, winners[start : start + size], [])
        except OutOfTimeError:
            self._has_ended_early = True
        return hits

    def _explained(
        self, ranker: Ranker, group: Group, winners: list[Candidate], hits: list[Hit]
    ) -> list[Hit]:
        """The same hits, with explanations for as many of the first as there is time for."""
        by_number = {winner[2]: winner for winner in winners}
        explained = list(hits)
        try:
            for place, hit in enumerate(hits):
                deadline.check()
                parts = ranker.explain(group, by_number[hit.number])
                explained[place] = hit._replace(explanation=parts)
        except OutOfTimeError:
            self.timed_out = True
        return explained

    def _fetch(self, group: Group, winners: list[Candidate], marks: Sequence[Mark]) -> list[Hit]:
        scores = {number: score + group.lift for score, _, number in winners}
        return self._shards.hits(list(scores), scores, marks)
