"""Weighs the answers of witnesses, to tell whether the site of an answer in doubt is well."""

from collections.abc import Sequence

from crawler.policy.walls import Reading, Symptom

_FAILURES_THAT_OUTWEIGH_A_FRONT_PAGE = 3


class Poll:
    """The answer in doubt is the suspect. Witnesses are other pages of its site that were good."""

    def __init__(
        self, suspect: Reading, *, is_repeated: bool = False, was_confirmed: bool = False
    ) -> None:
        """`is_repeated`: another page has lately given the suspect's answer. `was_confirmed`: a
        majority of witnesses was well then."""
        self.suspect = suspect
        self.was_confirmed = was_confirmed
        self._is_repeated = is_repeated
        self.witnesses: list[Reading] = []
        self.front_page: Reading | None = None  # it may be the suspect

    @property
    def needs_majority(self) -> bool:
        """Whether one good witness is too little, since a wall may have spared it."""
        suspect = self.suspect
        if self.front_page and not self._is_real(self.front_page):
            return True
        if self.was_confirmed or not suspect.may_spare_some_pages:
            return False
        is_repeated = self._is_repeated or any(map(suspect.is_like, self.witnesses))
        return is_repeated or not suspect.could_be_real

    def healthy(self, *, is_complete: bool = False) -> list[Reading]:
        """The witnesses that gave their own page, or moved to a place of their own."""
        real = list(filter(self._is_real, [self.suspect, *self.witnesses]))
        # A lone page under a new title may be a wall that no other answer has shown yet.
        return [
            each
            for each in real
            if each is not self.suspect
            and (each.symptom is Symptom.NONE or each.keeps_title or len(real) > 1 or is_complete)
        ]

    def early_result(self) -> bool | None:
        """True for an outage, False for a site that is well, None if more answers are needed."""
        healthy = len(self.healthy())
        failing = len(self.witnesses) - healthy
        if not self.needs_majority:
            return False if healthy else None
        if healthy >= failing + 3:
            return False
        return True if failing >= 3 * healthy + 5 else None

    def links_to_try(self) -> list[str]:
        """Where the front page leads, if only that can show that the site was reorganised."""
        front = self.front_page
        if front is None or not self._is_real(front) or self.healthy(is_complete=True):
            return []
        asked = {each.url.partition("?")[0] for each in self._all()}
        return [url for url in front.links if url.partition("?")[0] not in asked]

    def result(self, linked: Sequence[Reading] = ()) -> bool:
        """Whether it is an outage, once all witnesses and some of `links_to_try` have answered."""
        suspect, front = self.suspect, self.front_page
        if healthy := len(self.healthy(is_complete=True)):
            return self.needs_majority and len(self.witnesses) >= 3 * healthy
        if suspect.keeps_title and self._is_real(suspect):
            return False
        if front is None or not self._is_real(front):
            return True
        # The front page alone is well, but it often is public, cached or served apart.
        failures = len(self.witnesses) + (suspect is not front)
        has_new_pages = any(each.symptom is Symptom.PAGE and self._is_real(each) for each in linked)
        has_shrunk = front.is_edited and not front.links
        if (has_new_pages or has_shrunk or suspect.cause == "HTTP 410") and not self.needs_majority:
            return False
        is_replaced = front.symptom is Symptom.PAGE and not front.keeps_title
        is_telling = is_replaced or suspect.reads_like_a_wall
        return failures >= _FAILURES_THAT_OUTWEIGH_A_FRONT_PAGE - is_telling

    def _is_real(self, reading: Reading) -> bool:
        """Whether it could be a page's own answer, and no other page gave it."""
        if reading.symptom is Symptom.NONE:
            return True
        others = (each for each in self._all() if each is not reading)
        return reading.could_be_real and not any(map(reading.is_like, others))

    def _all(self) -> list[Reading]:
        return [self.suspect, *self.witnesses, *filter(None, [self.front_page])]
