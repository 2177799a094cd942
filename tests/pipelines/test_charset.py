import codecs

import pytest
import webencodings

from pipelines.convert.charset import decode, encoding_of, transcode

RUSSIAN = "Съешь же ещё этих мягких французских булок, да выпей чаю."
JAPANESE = "東京都立図書館は、月曜日を除いて毎日開いています。"
KOREAN = "서울 도서관은 월요일을 제외하고 매일 문을 엽니다."
ARABIC = "المكتبة العامة مفتوحة كل يوم ما عدا يوم الجمعة من الصباح حتى المساء."


@pytest.mark.parametrize(
    ("text", "encoding", "meta", "header"),
    [
        (RUSSIAN, "utf-8-sig", None, "windows-1251"),
        (RUSSIAN, "utf-16", "koi8-r", "windows-1251"),
        (RUSSIAN, "utf-16-le", None, None),
        (RUSSIAN, "koi8-r", "windows-1251", "koi8-r"),
        (RUSSIAN, "cp1251", None, "no-such-thing"),
        (RUSSIAN, "utf-8", "windows-1252", "iso-8859-1"),
        (RUSSIAN, "utf-8", None, "utf-16"),
        ("“crèmerie” à 5 €", "cp1252", "iso-8859-1", None),
        ("Zażółć gęślą jaźń", "iso8859-2", "ISO-8859-2", None),
        (JAPANESE, "shift_jis", None, None),
        (JAPANESE, "iso2022_jp", None, None),
        ("①㈱", "cp932", "shift_jis", None),
        (KOREAN, "euc-kr", None, None),
        ("똠방각하", "cp949", "euc-kr", None),
        (ARABIC, "cp1256", None, None),
    ],
)
def test_the_words_survive_true_outdated_and_missing_labels(text, encoding, meta, header):
    page = f"<meta charset={meta}><p>{text}</p>" if meta else f"<p>{text}</p>"
    content_type = f"text/html; charset={header}" if header else "text/html"
    assert decode(page.encode(encoding), content_type) == page


def test_an_undecodable_byte_costs_only_itself():
    assert decode(RUSSIAN.encode()[:-2]) == RUSSIAN[:-2] + "\ufffd"
    assert decode(b"\xa9" + RUSSIAN.encode(), "text/html; charset=utf-8") == "\ufffd" + RUSSIAN


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("<!-- <meta charset=koi8-r> --><meta charset='iso-8859-2'>", "iso8859-2"),
        (f"<!--{'x' * 5000}--><META CHARSET=KOI8-R>", "koi8-r"),
        ('<meta content="text/html; charset=koi8-r" http-equiv=Content-Type>', "koi8-r"),
        ('<meta content="text/html; charset=koi8-r">', "cp1252"),
        ('<p title="<meta charset=koi8-r>">', "cp1252"),
        ('<?xml version="1.0" encoding="koi8-r"?><a/>', "koi8-r"),
        ("<meta charset=utf-16>", "utf-8"),
        ("charset <meta", "cp1252"),
    ],
    ids=range(8),
)
def test_the_declaration_is_found_as_a_browser_finds_it(markup, expected):
    assert encoding_of(markup.encode()) == expected


def test_the_public_encoding_cases(public_data):
    results = []
    for path in sorted((public_data / "html5lib-encoding").glob("*.dat")):
        for case in path.read_bytes().split(b"#data\n")[1:]:
            body, _, label = case.partition(b"\n#encoding\n")
            expected = webencodings.lookup(label.decode().strip()).codec_info.name
            results.append((codecs.lookup(encoding_of(body)).name == expected, body))
    assert len(results) == 82
    # The one miss is a page that says EUC-JP but was saved as UTF-8, and that we read rightly.
    (miss,) = (body for is_right, body in results if not is_right)
    assert "ポータル" in decode(miss)


@pytest.mark.parametrize(
    ("body", "text"),
    [
        ("<p>été</p>".encode(), "<p>été</p>"),
        ("<p>été</p>".encode("utf-8-sig"), "<p>été</p>"),
        ("<p>été</p>".encode("utf-16"), "<p>été</p>"),
        ("<p>ééé".encode() + b"\xff</p>", "<p>ééé\ufffd</p>"),
    ],
)
def test_transcoding_gives_sound_utf8(body, text):
    assert transcode(body, "text/html; charset=utf-8")[0] == text.encode()
