import pytest

from pipelines.change import change_fingerprint
from pipelines.language import language_of

FRENCH = (
    "Le phare se dresse au bout de la jetée, et chaque soir le gardien monte allumer la lampe "
    "pour guider les bateaux qui rentrent au port après une longue journée de pêche."
)
ENGLISH = (
    "A lighthouse stands at the end of our pier, and each evening its keeper climbs up to light "
    "a lamp that guides fishing boats home after their long day at sea."
)


@pytest.mark.parametrize(
    ("text", "declared", "expected"),
    [
        (FRENCH, None, "fr"),
        (FRENCH, "en", "fr"),
        (ENGLISH, None, "en"),
        (ENGLISH, "fr", "en"),
        (
            "Der Leuchtturm steht am Ende der Mole und leuchtet jede Nacht über das Meer.",
            None,
            "de",
        ),
        ("서울 도서관은 매일 문을 엽니다", None, "ko"),
        ("Библиотека открыта каждый день, кроме понедельника", None, "ru"),
        ("المكتبة العامة مفتوحة كل يوم ما عدا يوم الجمعة", None, "ar"),
        ("Accueil", "fr-CA", "fr"),
        ("", "PT_br", "pt"),
        ("Contact", "{{ lang }}", None),
        ("Contact", "en, fr", None),
        (f"{FRENCH}\x01\ufdd0", "fr", "fr"),
    ],
)
def test_the_declared_language_holds_unless_the_text_belies_it(text, declared, expected):
    assert language_of(text, declared) == expected


@pytest.mark.parametrize(
    "text",
    [
        "Documentation",
        "Installation instructions",
        "Menu: restaurant, café, boutique",
        "pub unsafe fn vld4q_lane_s64(a: *const i64, b: int64x2x4_t) -> int64x2x4_t " * 3,
        "template<typename Sequence> struct transform_iterator : iterator_facade<Sequence> { };",
    ],
)
def test_short_or_code_like_english_is_given_no_other_language(text):
    assert language_of(text) in (None, "en")


@pytest.mark.parametrize(
    ("before", "after", "is_change"),
    [
        ("Generated at 10:11:12", "Generated at 23:59:01", False),
        ("2024-01-02T10:11:12Z", "2024-05-06T01:02:03Z", False),
        ("Last updated: 3 March 2024", "Last updated: 14 April 2024", False),
        ("Page rendered at 1712345678.123", "Page rendered at 1712345699.9", False),
        ("Tue, 02 Jan 2024 10:11:12 GMT", "Wed, 03 Jan 2024 01:02:03 GMT", False),
        ("Posted 5 minutes ago", "Posted an hour ago", False),
        ("You are visitor 1,234", "You are visitor 1,301", False),
        ("Opens at 09:00", "Opens at 10:00", True),
        ("Price: 12", "Price: 13", True),
        ("The price is now 12", "The price is now 13", True),
        ("Updated 3 times", "Updated 4 times", True),
        ("Version 1", "Version 2", True),
        ("Deadline: 2024-01-02", "Deadline: 2024-02-02", True),
    ],
)
def test_a_clock_is_no_change_of_content(before, after, is_change):
    first, second = (change_fingerprint("T", f"{ENGLISH}\n{line}") for line in (before, after))
    assert (first != second) == is_change
