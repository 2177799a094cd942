"""Chooses the words that a misspelt or unfinished query meant.

A candidate's score is the logarithm of how common it is, less the cost of the slip, plus what the
other words say for it. The site may simply lack a word. So a word of the dictionary is replaced
only where pages have the correction right beside its neighbour, and an unlikely slip in a query of
several words only if pages have the correction with those words.
"""

import re
from collections.abc import Iterator, Sequence
from math import inf, log, log1p
from typing import NamedTuple

from indexlib import segment
from indexlib.query.alternatives import Alternatives, AlternativesByWord
from indexlib.query.tree import Near, Node, Phrase, Word
from indexlib.query.words import name_of
from indexlib.search.suggest import slips
from indexlib.search.suggest.completions import WORDS_LISTED, is_cheap_prefix, with_last_word
from indexlib.search.suggest.probe import Probe, node_of
from indexlib.search.suggest.typed import TypedWord, is_unspaced, names_among, typed_words
from indexlib.text.dictionary import is_real_word
from indexlib.text.folding import fold
from indexlib.text.stopwords import stop_words_among

# A word on so few pages may be misspelt there too, if a near one is this many times as common.
RARE_PAGES, _COMMONER = 3, 10
_SHORTEST_MISSPELT_ON_PAGES = 6
_SHORTEST, _LONGEST = 3, 60
_MAX_WORDS_TRIED = 6
# Past this many words a query is a pasted text, which a slip or two can't lead astray.
_MAX_QUERY_WORDS = 32
_LISTED, _TESTED = 16, 5  # candidates from the lexicon, and those that are searched for
# From this many words on, a query is a sentence, and sharing a page with its words proves little.
_SENTENCE_WORDS = 4
_NEAR = 4
_PAGES_WITH_THE_PAIR = 3  # to replace a real word
_JOINED_PARTS = re.compile(r"(?<=[^\W_])_(?=\w)|(?<=[a-z])(?=[A-Z])")
_CAMEL_CASE = re.compile("[a-z][A-Z]")
_LONGEST_STUB = 3  # a longer last part is a word that was meant
_BRITISH = re.compile(r"(?<=..[iy])s(?=[aei])|(?<=..o)u(?=r)")

# What each of these adds to a candidate's score.
_IN_TITLE, _IN_HEADING, _SAME_ACCENTS, _TOGETHER = 1.5, 0.75, 5.0, 3.0


class Correction(NamedTuple):
    """A query with better words in it."""

    query: str
    is_safe: bool  # False if it changes a real or a quoted word, and so may only be offered
    alternatives: AlternativesByWord


class _Candidate(NamedTuple):
    score: float
    form: str
    cost: float
    is_completion: bool = False


class _Replacement(NamedTuple):
    word: TypedWord
    text: str
    alternatives: Alternatives
    is_safe: bool


def correction(probe: Probe, query: str, *, is_unfinished: bool = False) -> Correction | None:
    """The query as it was probably meant, or None if it seems right.

    With `is_unfinished`, its last word is right if any word starts with it.
    """
    if _has_only_common_words(probe, query):
        return None
    words = typed_words(query)
    if not 0 < len(words) <= _MAX_QUERY_WORDS:
        return None
    found = list(_Corrector(probe, query, words, is_unfinished).replacements())
    applied = [each for each in found if each.is_safe] or found
    if not applied:
        return None
    for word, text, *_ in reversed(applied):
        query = query[: word.start] + text + query[word.end :]
    alternatives = {fold(each.text): each.alternatives for each in applied}
    return Correction(query, applied[0].is_safe, alternatives)


def _has_only_common_words(probe: Probe, query: str) -> bool:
    """A quick test for the usual query, none of whose words may be wrong."""
    forms = query.lower().replace('"', " ").split()
    if not (query.isascii() and len(forms) <= _MAX_QUERY_WORDS and "".join(forms).isalnum()):
        return False
    return min(probe.shards.pages(forms).values()) > RARE_PAGES and not _CAMEL_CASE.search(query)


class _Corrector:
    """Corrects one query from left to right, so that each word can rely on those before it."""

    def __init__(
        self, probe: Probe, query: str, words: list[TypedWord], is_unfinished: bool
    ) -> None:
        self._probe = probe
        self._names = names_among(query, words)
        self._open_end = len(query) if is_unfinished else -1
        self._last_chunk = query.split()[-1]
        forms = [word.form for word in words]
        self._frequencies = probe.shards.frequencies(forms + [name.form for name, _ in self._names])
        self._fillers = stop_words_among(forms, probe.snapshot.languages)
        self._is_sentence = len(self._names) >= _SENTENCE_WORDS
        # By where they start, the words that pages have, and the corrections so far.
        self._known: dict[int, Node] = {
            word.start: node_of(word.text)
            for word in words
            if any(self._frequencies[word.form]) and word.form not in self._fillers
        }
        self._tries_left = _MAX_WORDS_TRIED

    def replacements(self) -> Iterator[_Replacement]:
        """The words to replace, in the query's order. A whole name is tried before its words."""
        for name, words in self._names:
            if len(words) > 1 and name.end == self._open_end and self._is_start_of_a_name():
                continue
            if whole := len(words) > 1 and self._replacement(name, is_whole_name=True):
                yield whole
            else:
                yield from filter(None, map(self._replacement, words))

    def _replacement(self, word: TypedWord, is_whole_name: bool = False) -> _Replacement | None:
        if not self._tries_left:
            return None
        pages = 0 if self._matches_by_chance(word) else self._pages_if_wrong(word, is_whole_name)
        if pages is None:
            return None
        if word.end == self._open_end and self._is_start_of_a_word(word.form):
            return None
        self._tries_left -= 1
        others = {at: node for at, node in self._known.items() if not word.start <= at < word.end}
        for candidates in self._candidates(word, pages):
            if found := self._choose(word, candidates, others, pages):
                if found.is_safe or word.is_quoted:
                    self._known = others | {word.start: node_of(found.text)}
                return found
        return None

    def _pages_if_wrong(self, word: TypedWord, is_whole_name: bool) -> int | None:
        """How many pages have a word that may be misspelt. None if it seems right."""
        if not self._may_be_wrong(word):
            return None
        pages = self._probe.count(node_of(word.text), up_to=RARE_PAGES + 1, ranking="web")
        if pages and (is_whole_name or not self._may_be_wrong_on_pages(word, pages)):
            return None
        if not pages and len(word.form) > _SHORTEST and self._is_spelt_otherwise(word):
            return None
        return pages

    def _matches_by_chance(self, word: TypedWord) -> bool:
        """Whether no page has the word as typed, and it is rather the start of a name.

        `string_a` matches the words "string a", and Turkish stems ServerAdmin to `ServerAdm`.
        """
        probe, form = self._probe, word.form
        is_name = bool(_JOINED_PARTS.search(word.text))
        if not (is_name or len(probe.snapshot.languages) > 1):
            return False
        if self._is_sentence or len(form) <= _SHORTEST or is_unspaced(word.text):
            return False
        if probe.snapshot.synonyms.has_word(form):
            return False
        longer = probe.shards.completions(form, 1)
        if not longer or longer[0][0] == form or probe.spelling(form):
            return False
        pages = probe.count(*probe.clauses(word.text))
        is_stub = is_name and len(_JOINED_PARTS.split(word.text)[-1]) <= _LONGEST_STUB
        if is_stub and not any(self._frequencies[form]):
            return pages > 0
        return 0 < pages < probe.count(Word(longer[0][0]), up_to=pages + 1)

    def _may_be_wrong(self, word: TypedWord) -> bool:
        form = word.form
        return (
            _SHORTEST <= len(form) <= _LONGEST
            and sum(map(str.isalpha, form)) >= min(_SHORTEST, len(form) - 1)
            and form not in self._fillers
            and not (self._is_sentence and len(form) == _SHORTEST)
            # A name's count is its stem's, and select_rel is the stem of select_related.
            and (max(self._frequencies[form]) <= RARE_PAGES or "_" in form or "." in form)
            and not is_unspaced(word.text)
            and not self._probe.snapshot.synonyms.has_word(form)
        )

    def _may_be_wrong_on_pages(self, word: TypedWord, pages: int) -> bool:
        """Whether a word that pages have is a plain, rare word that none of them makes much of."""
        counts = self._frequencies[word.form]
        return (
            pages <= RARE_PAGES
            and word.form.isalpha()
            and len(word.form) >= _SHORTEST_MISSPELT_ON_PAGES
            and sum(counts) == counts[segment.TEXT]
            and not (self._is_sentence or word.is_quoted)
        )

    def _is_spelt_otherwise(self, word: TypedWord) -> bool:
        """Whether pages have the word joined or split, as "file system" is for filesystem."""
        clauses = self._probe.clauses(word.text)
        return len(clauses) == 1 and bool(self._probe.count(*clauses, up_to=1))

    def _is_start_of_a_word(self, form: str) -> bool:
        words = self._probe.shards.completions(form, _TESTED)
        return any(self._probe.count(Word(word), up_to=1) for word, _ in words)

    def _is_start_of_a_name(self) -> bool:
        """Whether pages go on from the query's end, as from `--force-w` or `cherry-p`."""
        return any(with_last_word(self._probe, self._last_chunk, 1))

    def _candidates(self, word: TypedWord, pages: int) -> Iterator[list[_Candidate]]:
        """Lists of candidates, the likelier slips first. A later list costs more to find."""
        shards, form = self._probe.shards, word.form
        near = _misspelt(form, shards.near_spellings(form, 1, False, _LISTED))
        if pages:
            likely = slips.OMISSION if len(form) < 8 else slips.VOWEL
            yield [each for each in near if each.cost <= likely]
            return
        if len(form) > _SHORTEST and (word.end == self._names[-1][0].end or not self._is_sentence):
            near += _completed(form, shards.completions(form, _LISTED), slips.UNFINISHED)
        yield near
        if word.end == self._open_end and len(form) > _SHORTEST:
            words = shards.near_spellings(form, 1, True, _LISTED)
            yield _completed(form, words, slips.UNFINISHED + slips.SWAP)
        if _most_cost(form) >= 2 * slips.DOUBLING and len(form) >= 6:
            further = _misspelt(form, shards.near_spellings(form, 2, False, _LISTED))
            yield [each for each in further if each not in near]

    def _choose(
        self, word: TypedWord, candidates: list[_Candidate], others: dict[int, Node], pages: int
    ) -> _Replacement | None:
        if not candidates:
            return None
        counts = self._probe.shards.frequencies([each.form for each in candidates])
        candidates = [
            each._replace(score=each.score + _prominence(counts[each.form]))
            for each in candidates
            if counts[each.form][segment.TEXT] >= _COMMONER * pages
        ]
        scored = []
        for each in sorted(candidates, reverse=True)[:_TESTED]:
            support = self._support(word, each.form, others)
            if support or len(self._names) == 1 or (not pages and self._is_likely(word, each)):
                score = each.score + support + self._accent_bonus(word, each.form)
                scored.append(each._replace(score=score))
        for best in sorted(scored, reverse=True):
            if not (spelling := self._probe.spelling(best.form)):
                continue
            is_real = self._is_real(word, best.form) and not self._completes_pair(
                word, best, others
            )
            if is_real and (pages or self._is_sentence):
                return None
            alternatives = self._keeping(word, best, pages) if pages else self._others(word, best)
            if alternatives is None:
                return None
            text = _in_case_of(word.text, spelling)
            return _Replacement(word, text, alternatives, not (is_real or word.is_quoted))
        return None

    def _is_real(self, word: TypedWord, meant: str) -> bool:
        """Whether the word is in the dictionary of the language that `meant` is mostly used in."""
        languages = self._probe.snapshot.languages
        if not word.form.isalpha() or _in_american(word.form) == _in_american(meant):
            return False
        if len(languages) > 1:
            counts = self._probe.facets(Word(meant)).get("lang", {})
            languages = sorted(counts, key=lambda code: (-counts[code], code))
        return is_real_word(word.text, languages[0] if languages else "en")

    def _completes_pair(self, word: TypedWord, best: _Candidate, others: dict[int, Node]) -> bool:
        """Whether pages have the candidate right beside a word that is beside the typed one."""
        if best.cost > slips.OTHER + slips.FIRST_LETTER or any(self._frequencies[word.form]):
            return False
        starts = [each.start for _, words in self._names for each in words]
        place, least = starts.index(word.start), 1 if word.is_joined else _PAGES_WITH_THE_PAIR
        before = others.get(starts[place - 1]) if place else None
        after = others.get(starts[place + 1]) if place + 1 < len(starts) else None
        pairs = [(before.form, best.form)] if isinstance(before, Word) else []
        pairs += [(best.form, after.form)] if isinstance(after, Word) else []
        return any(self._probe.count(name_of(pair, ""), up_to=least) == least for pair in pairs)

    def _support(self, word: TypedWord, form: str, others: dict[int, Node]) -> float:
        """How well a candidate goes with the query's other words; 0 if it doesn't."""
        if not others:
            return 0.0
        own, count = node_of(form), self._probe.count
        before = max((at for at in others if at < word.start), default=None)
        after = min((at for at in others if at > word.start), default=None)
        near = sum(
            count(Near(own, other, 1 if word.is_joined else _NEAR))
            for at in (before, after)
            if at is not None
            and isinstance(other := others[at], Word | Phrase)
            and isinstance(own, Word | Phrase)
        )
        together = 0 if self._is_sentence else count(own, *others.values())
        return _TOGETHER * (bool(near) + bool(together)) + log1p(near)

    def _is_likely(self, word: TypedWord, candidate: _Candidate) -> bool:
        """Whether the slip is so typical, or the word so long, that it is hardly another word."""
        length = len(word.form)
        if candidate.is_completion:
            return length >= 5 and not self._is_sentence
        if length < 8:
            return candidate.cost <= (slips.SWAP if length < 6 else slips.OMISSION)
        return candidate.cost <= (slips.NEIGHBOUR if self._is_sentence else 2 * slips.OMISSION)

    def _accent_bonus(self, word: TypedWord, form: str) -> float:
        accented = {letter for letter in word.text.lower() if fold(letter) != letter}
        if not accented:
            return 0.0
        return _SAME_ACCENTS * (accented <= set((self._probe.spelling(form) or "").lower()))

    def _others(self, word: TypedWord, best: _Candidate) -> Alternatives:
        """An unfinished word also matches its other completions."""
        if not (best.is_completion and best.form.startswith(word.form)):
            return Alternatives()
        listed = self._probe.shards.completions(word.form, WORDS_LISTED)
        return Alternatives((f"{word.form}*",) * (len(listed) > 1 and is_cheap_prefix(listed)))

    def _keeping(self, word: TypedWord, best: _Candidate, pages: int) -> Alternatives | None:
        """What keeps the pages that have the word among the results; None if they use a name."""
        spelling = self._probe.spelling(word.form)
        if not spelling or not (spelling.islower() or spelling.isupper()):
            return None
        has_both = self._probe.count(Word(word.form), Word(best.form)) == pages
        is_surely_a_slip = has_both and best.cost <= slips.SWAP
        return Alternatives((word.form,), () if is_surely_a_slip else (word.form,))


def _misspelt(form: str, words: list[tuple[str, float]]) -> list[_Candidate]:
    """The words that `form` may be a misspelling of."""
    costs = ((word, count, slips.slip_cost(form, word)) for word, count in words if word != form)
    return [
        _Candidate(log(count) - cost, word, cost)
        for word, count, cost in costs
        if cost <= _most_cost(form)
        and _keeps_digits(form, word)
        and word[0].isalnum() >= form[0].isalnum()
    ]


def _completed(form: str, words: list[tuple[str, float]], cost: float) -> list[_Candidate]:
    """The words that `form` may be the start of. Each missing letter makes one less likely."""
    return [
        _Candidate(
            log(count) - cost - 0.1 * (len(word) - len(form)), word, cost, is_completion=True
        )
        for word, count in words
        if word != form and not (form[-1].isdigit() and sum(map(str.isdigit, form)) > 2)
    ]


def _most_cost(form: str) -> float:
    """The shorter a word is, the more other words lie near it by chance."""
    limits = (
        (3, slips.SWAP),
        (4, slips.OTHER),
        (7, slips.OTHER + slips.FIRST_LETTER),
        (10, slips.OTHER + slips.SWAP),
    )
    return next((cost for length, cost in limits if len(form) <= length), 2 * slips.OTHER)


def _keeps_digits(form: str, word: str) -> bool:
    """Another number names another thing, so digits may only change places, as in sha265."""
    return sorted(filter(str.isdigit, form)) == sorted(filter(str.isdigit, word))


def _in_american(form: str) -> str:
    return _BRITISH.sub(lambda letter: "z" * (letter[0] == "s"), form)


def _prominence(counts: Sequence[int]) -> float:
    if not counts[segment.TEXT]:
        return -inf
    return _IN_TITLE * bool(counts[segment.TITLE]) + _IN_HEADING * bool(counts[segment.HEADING])


def _in_case_of(typed: str, spelling: str) -> str:
    """The spelling in the case that was typed, unless it has a case of its own, as HashMap has."""
    if not (spelling.islower() or spelling.isupper() or spelling.istitle()):
        return spelling
    if typed.isupper() and spelling.upper() not in ("AND", "OR", "NOT", "NEAR"):
        return spelling.upper()
    return spelling.capitalize() if typed[0].isupper() else spelling.lower()
