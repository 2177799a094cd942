"""When pages must be revisited, so that none waits longer than its source's `revisit`."""

import numpy as np
from numpy.typing import NDArray

from crawler.policy.freshness.model import Floats
from crawler.policy.freshness.pages import Pages
from crawler.policy.freshness.planner import INTERVALS_TO_COME_BACK

# A visit is queued this much early, since it has to wait for its host.
_LEAST_SHARE_EARLY, _MOST_SHARE_EARLY, _SECONDS_EARLY = 0.1, 0.4, 2.0


def due_times(pages: Pages, now: float) -> Floats:
    """When to queue each page. A URL that has no page is looked for less often as time passes."""
    history, longest = pages.history, pages.longest_wait
    absent = np.where(history["gone_at"] > 0, history["tried_at"] - history["gone_at"], 0.0)
    had_page = history["gone_at"] != history["first_seen"]
    wait = np.maximum(_early(longest), absent / np.where(had_page, INTERVALS_TO_COME_BACK, 1))
    # A visit in the future was made before the clock was set back.
    due: Floats = np.where(history["tried_at"] > now + longest, now, history["tried_at"] + wait)
    return due


def visits_per_second(pages: Pages) -> Floats:
    """What each page's deadline costs. It is 0 for a page that has none."""
    rates: Floats = (pages.history["gone_at"] == 0) / _early(pages.longest_wait)
    return rates


def on_overloaded_hosts(pages: Pages) -> NDArray[np.bool_]:
    """The pages with a deadline whose host's delay leaves no time to meet all of its deadlines."""
    rates = (pages.history["gone_at"] == 0) / pages.longest_wait
    busy_share = np.bincount(pages.host, rates * pages.host_delay)
    overloaded: NDArray[np.bool_] = (busy_share[pages.host] > 1) & (rates > 0)
    return overloaded


def _early(longest: Floats) -> Floats:
    share = np.clip(_SECONDS_EARLY / longest, _LEAST_SHARE_EARLY, _MOST_SHARE_EARLY)
    return longest * (1 - share)
