"""When to revisit each page, so that a fixed budget keeps the copy as fresh as it can be."""

from crawler.policy.freshness.estimation import estimate_rates
from crawler.policy.freshness.figures import Outlook, outlook
from crawler.policy.freshness.history import History
from crawler.policy.freshness.model import POLICIES, allocate, expected_age, expected_freshness
from crawler.policy.freshness.pages import Pages
from crawler.policy.freshness.planner import DAY, Planner, RevisitSettings, Round

__all__ = [
    "DAY",
    "POLICIES",
    "History",
    "Outlook",
    "Pages",
    "Planner",
    "RevisitSettings",
    "Round",
    "allocate",
    "estimate_rates",
    "expected_age",
    "expected_freshness",
    "outlook",
]
