"""How far to believe the dates in sitemaps and feeds."""

from crawler.policy.freshness.history import History

_MOST_FALSE_HINTS = 2


class HintJudge:
    """Hints that keep proving false, as where every lastmod is today, are ignored.

    They are believed again once a visit has found that the page really changed.
    """

    def __init__(self) -> None:
        # URL -> the page's visits when a hint was last believed, its changes by then, and the
        # number of hints believed since the last of those changes.
        self._believed: dict[str, tuple[int, int, int]] = {}

    def believes(self, url: str, modified_at: float, history: History) -> bool:
        """Whether the page is likely to have changed since it was last tried."""
        if modified_at <= history.tried_at:
            return False
        visits, changes, hints = self._believed.get(url, (0, 0, 0))
        if history.visits == visits:
            return True
        if history.changes != changes:
            hints = 0
        if hints >= _MOST_FALSE_HINTS:
            return False
        self._believed[url] = history.visits, history.changes, hints + 1
        return True
