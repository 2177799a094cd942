"""Leaving out what a server makes anew for each response, so that copies of a page read the same.

A number, a time or a name is content unless its label or its place says otherwise.
"""

import re

from indexlib.urls import site_of

_FOOTER_CHARACTERS = 250
# With fewer characters than this beside it, a page's own address is what the page is about.
_LEAST_TEXT_BESIDE_ADDRESS = 100

_NAME = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6}"
_NUMBER = r"\d{1,19}(?:[-/.,:T]\d{1,9}){0,7}"
_UNIT = r"(?:[ap]m|z|utc|gmt|[a-z]{1,2}[sd]t|[ecw]et|ms|s|secs?|(?:milli)?seconds|st|nd|rd|th)"
_READING = (
    rf"(?:{_NAME},? ){{0,2}}{_NUMBER}(?:,? ?(?:at |\+)?(?:{_NUMBER}|{_NAME}|{_UNIT})\b){{0,7}}"
)
_ADDRESS = r"(?:https?://|www\.|/)\S{0,500}"
_MACHINE = r"(?:[a-z][\w-]{0,40}(?:\.[\w-]{1,40}){1,5}|[a-z-]{0,40}\d[\w.-]{0,40})"
_PAGE = r"(?:(?:this |the )?(?:page|document) (?:was |has been )?)?"
_CLAUSE_START = r"(?:^|(?<=[|·•—–(\[])|(?<=[.,;!|·•—–-] ))"
_CLAUSE_END = r"(?= ?(?:$|[|·•—–)\]]|[.,;!](?: |$)|- ))"

_ANYWHERE = re.compile(
    rf"\b(?:{_PAGE}(?:printed|retrieved|downloaded) from:? {_ADDRESS}(?: (?:on|at) {_READING})?"
    rf"|{_PAGE}(?:last )?(?:generated|rendered|printed|retrieved|updated|modified)"
    rf"(?: (?:at|on|in))?:? {_READING}(?: (?:by|on) {_MACHINE})?"
    rf"|(?:(?:current|server) (?:date|time)(?: is)?|today is):? {_READING}"
    r"|(?:request|trace|ray|session)[ -]id:? [\w-]{1,64}"
    r"|\d{1,4} (?:second|minute|hour|day)s? ago)",
    re.I,
)
_COUNTER = (
    rf"(?:you are |total |page ?)?(?:visitors?|visits|views|hits)(?: number| count)?:? #?{_NUMBER}"
    rf"|{_NUMBER} (?:page ?)?(?:views|visits|visitors|hits)"
    rf"|{_PAGE}(?:viewed|visited|accessed) {_NUMBER} times"
)
_IN_FOOTER = re.compile(
    rf"{_CLAUSE_START}(?:{_COUNTER}"
    rf"|(?=[^\n|;]{{0,32}}\d:\d\d:\d\d)(?:(?:time|now|it is now):? )?{_READING}"
    rf"|{_PAGE}(?:served|loaded|built|created) (?:at|in) {_READING}"
    rf"|{_PAGE}(?:(?:served|rendered|generated) (?:by|from|on)|server|host|node):? {_MACHINE}"
    rf"(?: (?:at|in|on) {_READING})?"
    r"|(?:(?:powered|generated|built|created) (?:by|with|using)(?: [a-z]{1,20}){1,3} v?"
    r"|(?:site |app )?(?:version|build):? v?|v)\d[\w.-]{0,30}"
    rf"){_CLAUSE_END}",
    re.I | re.M,
)
_COUNTER_LINE = re.compile(rf"^(?:{_COUNTER})\.?$", re.I | re.M)
# More lines than this are a table of figures.
_MOST_COUNTER_LINES = 2


def without_generated_text(text: str, url: str | None) -> str:
    """Return the text without clock readings, counters, its own address and footer stamps."""
    footer_start = max(len(text) - _FOOTER_CHARACTERS, 0)
    for stamp in reversed([*_IN_FOOTER.finditer(text, footer_start)]):
        text = text[: stamp.start()] + text[stamp.end() :]
    without_counters, counters = _COUNTER_LINE.subn("", text)
    text = _ANYWHERE.sub("", without_counters if counters <= _MOST_COUNTER_LINES else text)
    if not url or not site_of(url):
        return text
    host, _, path = url.partition("://")[2].partition("/")
    own = {url, f"{host}/{path}", f"/{path}", host}
    rest = re.sub(r"\S+", lambda word: "" if word[0].strip("()<>.,;") in own else word[0], text)
    return rest if len(rest) >= _LEAST_TEXT_BESIDE_ADDRESS else text
