import pytest

from pipelines.convert.language import language_of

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
