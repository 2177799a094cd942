"""The fetch phase: turns ranked candidates into hits, in as much detail as time allows."""

from collections.abc import Mapping, Sequence
from math import inf
from operator import itemgetter

from indexlib.errors import OutOfTimeError
from indexlib.query import deadline
from indexlib.query.plan import Plan
from indexlib.query.synonyms import is_synonyms, phrases_in
from indexlib.query.tree import Filter, Phrase, Word, forms_in
from indexlib.ranking.rerank import Candidate
from indexlib.search.coordinator import Coordinator, SearchPass
from indexlib.search.results import Hit
from indexlib.search.sections import Focus, Place
from indexlib.search.shard_interface import Mark, Shards

# Under a deadline, hits are fetched this many at a time, so that those that are done can be kept.
HITS_IN_A_BATCH = 50
# The share of the time left that is for snippets. The rest is for hits without highlights.
_SNIPPETS_SHARE = 0.75
_FORM_AND_WEIGHT = itemgetter(0, 2)


class HitFetcher:
    """Fetches one query's hits. Afterwards, `timed_out` says whether anything was left out."""

    def __init__(
        self,
        shards: Shards,
        coordinator: Coordinator,
        names: Sequence[str],
        pinned: Mapping[int, list[Place]],
    ) -> None:
        self._shards = shards
        self._coordinator = coordinator
        self._names = names
        self._pinned = pinned
        self._has_ended_early = False
        self.timed_out = False

    def hits(self, passes: list[SearchPass], start: int, end: int, explain: bool) -> list[Hit]:
        """Hits `start` to `end` of the passes."""
        hits: list[Hit] = []
        parts = []
        for search_pass in passes:
            if candidates := search_pass.ranked[start:end]:
                hits += (own := self._fetch_in_batches(search_pass, candidates))
                parts.append((search_pass, candidates, own))
            if self._has_ended_early or (end := end - len(search_pass.ranked)) <= 0:
                break
            start = max(0, start - len(search_pass.ranked))
        return [hit for part in parts for hit in self._explained(*part)] if explain else hits

    def _fetch_in_batches(self, search_pass: SearchPass, candidates: list[Candidate]) -> list[Hit]:
        """Fetch hits with highlighted snippets, then without once time is short.

        At the deadline the list ends early, but it always has its first batch.
        """
        marks = marks_of(search_pass.request.plan)
        if deadline.seconds_left() == inf:
            return self._fetch(search_pass, candidates, marks)
        size = HITS_IN_A_BATCH
        hits: list[Hit] = []
        done = 0
        try:
            with deadline.share_of_time_left(_SNIPPETS_SHARE):
                while done < len(candidates):
                    deadline.check()
                    hits += self._fetch(search_pass, candidates[done : done + size], marks)
                    done += size
        except OutOfTimeError:
            self.timed_out = True
        try:
            for start in range(done, len(candidates), size):
                with deadline.within(deadline.seconds_left() if start else None):
                    deadline.check()
                    hits += self._fetch(search_pass, candidates[start : start + size], [])
        except OutOfTimeError:
            self._has_ended_early = True
        return hits

    def _explained(
        self,
        search_pass: SearchPass,
        candidates: list[Candidate],
        hits: list[Hit],
    ) -> list[Hit]:
        """The same hits, with explanations for as many of the first as there is time for."""
        by_number = {candidate[2]: candidate for candidate in candidates}
        explained = list(hits)
        try:
            for place, hit in enumerate(hits):
                deadline.check()
                parts = {"pinned": hit.score}
                if not hit.pinned:
                    parts = self._coordinator.explain(search_pass, by_number[hit.number])
                explained[place] = hit._replace(explanation=parts)
        except OutOfTimeError:
            self.timed_out = True
        return explained

    def _fetch(
        self, search_pass: SearchPass, candidates: list[Candidate], marks: Sequence[Mark]
    ) -> list[Hit]:
        scores = dict(search_pass.scored(candidates))
        numbers = [*scores]
        if numbers[0] in self._pinned:  # those have a pass of their own
            hits = self._shards.hits(numbers, scores, marks, Focus((), self._pinned))
            return [hit._replace(pinned=True) for hit in hits]
        focus = Focus(self._names, self._coordinator.places(numbers))
        hits = self._shards.hits(numbers, scores, marks, focus)
        if added := self._coordinator.found_by_meaning:
            return [hit._replace(by_meaning=True) if hit.number in added else hit for hit in hits]
        return hits


def marks_of(plan: Plan) -> list[tuple[Word | Phrase, float]]:
    """The words and phrases to highlight, each with its weight in choosing a snippet."""
    weights = dict(map(_FORM_AND_WEIGHT, plan.terms))
    marks: dict[Word | Phrase, float] = {}
    for leaf in plan.leaves:
        if isinstance(leaf, Filter):
            continue
        if isinstance(leaf, Phrase):
            marks[leaf] = sum(map(weights.__getitem__, leaf.forms))
        elif weights[leaf.form]:  # not the stop words of a long query
            marks[leaf] = weights[leaf.form]
        for spelling in leaf.spellings:
            if isinstance(spelling, Word | Phrase):
                marks.setdefault(spelling, marks.get(leaf, 0))
            else:
                for form in forms_in(spelling):
                    marks.setdefault(Word(form, leaf.field), weights[form])
        if leaf.wholes and (isinstance(leaf, Word) or leaf.is_name):
            for form in leaf.wholes:
                marks.setdefault(Word(form, leaf.field, 0), weights.get(form, 0))
    for word in [*marks]:
        if isinstance(word, Word) and is_synonyms(word.form):
            weight = marks.pop(word)
            marks |= {each._replace(field=word.field): weight for each in phrases_in(word.form)}
    return [*marks.items()]
