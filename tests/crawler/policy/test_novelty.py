"""How far a chain of pages is followed: honest ones to their end, and endless ones not for long."""

import calendar
import random
from datetime import date, timedelta
from uuid import UUID

import pytest

from crawler.policy.novelty import Novelty, Yield
from crawler.policy.traps import Patterns
from tests.support.web import prose

TEMPLATE = prose("template", 60)
GERMAN_MONTHS = "Januar Februar März April Mai Juni Juli August September Oktober November Dezember"
GERMAN_DAYS = "Montag Dienstag Mittwoch Donnerstag Freitag Samstag Sonntag"


def followed(make, pages):
    """How many pages of a chain are fetched before 100 in a row are barren."""
    novelty, rng, run = Novelty(), random.Random(1), 0
    for number in range(pages):
        path, text = make(number, rng)
        url = f"http://a.org{path}"
        found = novelty.judge(Patterns.of(url).section, url, text, hash(text))
        run = 0 if found is Yield.NEW else run + (found is Yield.BARREN)
        if run >= 100 and found is not Yield.VERSION:
            return number + 1
    return pages


def day(number):
    return date(2024, 1, 1) - timedelta(number)


def rows(count, row):
    return "\n".join(row() for _ in range(count))


def listed(text):
    return lambda n, rng: (f"/list/{n}", text(n, rng))


def dated(text):
    return lambda n, rng: (f"/on/{day(n)}", text(day(n), rng))


def in_german(d):
    weekday, month = GERMAN_DAYS.split()[d.weekday()], GERMAN_MONTHS.split()[d.month - 1]
    return f"Keine Termine am {weekday}, {d.day}. {month} {d.year}"


def month(n, rng):
    year, index = divmod(2024 * 12 - n, 12)
    return f"/cal?m={index + 1}&y={year}", calendar.TextCalendar().formatmonth(year, index + 1)


HONEST = {
    "few words": listed(lambda n, r: " ".join(r.choices(TEMPLATE.split()[:40], k=25))),
    "one sentence": listed(lambda n, r: f"{TEMPLATE} {prose(n, 8)} {TEMPLATE}"),
    "one name": listed(lambda n, r: f"This is the page about item{n}"),
    "catalogue": listed(
        lambda n, r: TEMPLATE + rows(9, lambda: f" PN-{r.randrange(10**6)} ${r.random() * 99:.2f}")
    ),
    "consecutive parts": listed(
        lambda n, r: " ".join(f"Part {10_000 + 10 * n + i} 9.99" for i in range(10))
    ),
    "one part": listed(lambda n, r: f"{TEMPLATE} Part {7 * n + 5000} costs {r.random() * 99:.2f}"),
    "scores": listed(lambda n, r: rows(20, lambda: f"{r.randrange(10)} - {r.randrange(10)}")),
    "one number": listed(lambda n, r: str(n * n)),
    "one hash": listed(lambda n, r: f"Checksum {r.randbytes(16).hex()}"),
    "ids": listed(lambda n, r: TEMPLATE + rows(9, lambda: f" {UUID(bytes=r.randbytes(16))}")),
    "weather": dated(lambda d, r: f"{d}: {r.gauss(9, 5):.1f} °C, {r.randrange(990, 1030)} hPa"),
    "log": dated(
        lambda d, r: rows(9, lambda: f"{d}T10:{r.randrange(60):02}:{r.randrange(60):02} backup ok")
    ),
    "versions": lambda n, r: (f"/docs/1.{n // 20}/{n % 20}.html", prose(n % 20)),
    "named versions": lambda n, r: (f"/3.{n % 30}/p{n // 30}", f"{prose(n // 30)} in 3.{n % 30}"),
}
ENDLESS = {
    "echo": listed(lambda n, r: f"Page {n} has no results. Go on to page {n + 1}."),
    "stamps": listed(
        lambda n, r: f"Week {n}, {r.choice(['May', 'June'])} {r.randbytes(8).hex()} {TEMPLATE}"
    ),
    "counter": listed(lambda n, r: f"{TEMPLATE} Visitor {n + 900}, in {r.random():.4f} seconds"),
    "days": dated(lambda d, r: f"No events on {d:%A, %d %B %Y}, week {d:%V}, day {d:%j}"),
    "days with an id": dated(lambda d, r: f"No events on {d}. Request {r.randbytes(8).hex()}"),
    "German": dated(lambda d, r: f"{in_german(d)}. {TEMPLATE}"),
    "German by offset": listed(lambda n, r: f"{in_german(day(n))}. {TEMPLATE}"),
    "Japanese": dated(lambda d, r: f"{d.year}年{d.month}月{d.day}日の予定はありません"),
    "Russian": dated(lambda d, r: f"Нет событий {d:%d.%m.%Y}г."),
    "months": month,
    "far future": lambda n, r: (
        f"/on/{2100 + n % 99}-{n % 12 + 1}",
        rows(9, lambda: f"{r.random():.5f}"),
    ),
    "empty items": lambda n, r: (f"/item/{n}/view", "There is no such item."),
}


@pytest.mark.parametrize("name", HONEST)
def test_an_honest_chain_is_followed_to_its_end(name):
    assert followed(HONEST[name], 600) == 600


@pytest.mark.parametrize("name", ENDLESS)
def test_an_endless_chain_is_given_up(name):
    assert followed(ENDLESS[name], 600) < 250


def test_a_chain_that_differs_in_one_figure_is_followed_far_but_not_for_ever():
    assert 1900 < followed(HONEST["one number"], 3000) < 2200
