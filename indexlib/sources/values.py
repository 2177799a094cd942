"""Reads single values of `freshdex.toml` as people type them. A bad one raises ValueError."""

import ipaddress
import math
import os
import re
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from indexlib.urls import canonical_url, typed_url

_UNITS = {
    name: seconds
    for names, seconds in [
        ("ms", 0.001),
        ("s sec secs second seconds", 1),
        ("m min mins minute minutes", 60),
        ("h hr hrs hour hours", 3600),
        ("d day days", 86_400),
        ("w week weeks", 7 * 86_400),
        ("month months", 30 * 86_400),
    ]
    for name in names.split()
}
_PERIODS = {"hourly": "1h", "daily": "1d", "weekly": "1w", "monthly": "1 month"}
_AMOUNT = r"(\d+(?:\.\d+)?|\.\d+) *([a-z]+|$)[ ,]*"
_USER_AND_PASSWORD = re.compile(r"(\w[\w+.-]*://)?([^/?#]*)@")
# Two URLs in one string, or a slip in `https://`.
_NOT_ONE_URL = re.compile(r"\s\w+://|^[^?]*,https?://|^https?//|^(?!https?:)[htps]{3,6}://")
# A path or a share as Windows writes it, an address for mail, or no path at all.
_NO_SEED = re.compile(r"^(?:[a-z]:)?\\|^//|^mailto:|^file:/*$|[\x00-\x1f]", re.I)
_DOCUMENT_NAME = re.compile(r"\.[a-z]\w{1,4}$", re.I)
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_IMPORT_PATH = re.compile(r"\w+(?:\.\w+)+")
_PLAIN_PATTERN = re.compile(r"[\w/.=-]+")


def as_list(value: Any) -> Any:
    """A string stands for a list of one."""
    return [value] if isinstance(value, str) else value


def seconds(value: Any) -> Any:
    """A duration such as `"90m"`, `"1 day"` or `"1h30m"`. A number is in seconds already."""
    if isinstance(value, float) and not math.isfinite(value):
        raise ValueError("must be a finite number of seconds.")
    if not isinstance(value, str):
        return value
    text = value.strip().lower()
    amounts = re.findall(_AMOUNT, text := _PERIODS.get(text, text))
    units = {unit for _, unit in amounts}
    is_whole = amounts and not re.sub(_AMOUNT, "", text) and not re.search(r"\d,\d", text)
    if not is_whole or not (units <= _UNITS.keys() or (units == {""} and len(amounts) == 1)):
        raise ValueError(
            f'is {shown(value)}, which is no duration. Write it as "30s", "15m", "6h" or "7d".'
        )
    return sum(float(number) * _UNITS[unit or "s"] for number, unit in amounts)


def seed_url(text: str, folder: Path) -> str:
    """A seed's canonical URL. A relative path starts in `folder`, and need not exist."""
    text = text.strip()
    if _NO_SEED.search(text):
        raise ValueError(
            f"has {shown(text)}, which is neither a URL nor a folder on this machine. Write it as "
            "https://example.org/ or /srv/docs, and mount a share first."
        )
    if _is_path(text):
        path = Path(os.path.realpath(folder / os.path.expanduser(text)))  # noqa: PTH111
        return _local_url(path.as_uri(), path, text)
    login = _USER_AND_PASSWORD.match(text)
    url = web_url((login[1] or "") + text[login.end() :] if login else text)
    if url.startswith("file:"):
        return _local_url(url, Path(unquote(url.removeprefix("file://"))), text)
    return url


def web_url(text: str) -> str:
    url = None if _NOT_ONE_URL.search(text) else typed_url(text)
    if url is None or "://" not in url:
        raise ValueError(
            f"has {shown(text)}, which is not one URL. Write it as https://example.org/, or "
            "a folder as /srv/docs or ./docs."
        )
    return url


def login_in(text: str) -> str | None:
    """The `user:password` that a URL is written with."""
    if login := _USER_AND_PASSWORD.match(text.strip()):
        return unquote(login[2] if ":" in login[2] else f"{login[2]}:")
    return None


def pattern(text: str) -> str:
    if _PLAIN_PATTERN.fullmatch(text):
        return text
    if not text.isprintable():
        raise ValueError(
            f"has {shown(text)}, in which a backslash made a control character. "
            "Write a regular expression in 'single quotes'."
        )
    try:
        re.compile(text)
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(
            f"has {shown(text)}, which isn't a regular expression: {error}. "
            r"Write \. \? and \( for those characters, and .* for any text."
        ) from None
    return text


def selector(text: str) -> str:
    from selectolax.lexbor import LexborHTMLParser, SelectolaxError

    try:
        LexborHTMLParser("").css(text or "*")
    except SelectolaxError:
        raise ValueError(
            f"is {shown(text)}, which isn't a CSS selector. Write one such as 'div.post, #main'."
        ) from None
    return text


def import_path(text: str) -> str:
    if not _IMPORT_PATH.fullmatch(text):
        raise ValueError(f"has {shown(text)}. Write a filter as package.module.name.")
    return text


def network(text: str) -> str:
    try:
        ipaddress.ip_network(text.strip(), strict=False)
    except ValueError:
        raise ValueError(
            f"has {shown(text)}, which is no IP address. Write it as 10.0.0.5 or 10.0.0.0/8."
        ) from None
    return text.strip()


def header_name(text: str) -> str:
    if not _HEADER_NAME.fullmatch(text):  # it may be a whole header, with its secret
        raise ValueError("has a name that no HTTP header can have. Write it as X-Api-Key.")
    return text


def group(text: str) -> str:
    if "," in text or not text.strip() or not text.isprintable():
        raise ValueError(f'has {shown(text)}, which is not one group. Write ["staff", "sales"].')
    return text.strip().lower() if text.strip().lower() == "everyone" else text.strip()


def shown(text: str) -> str:
    """Text for a message, without the password or the query that a URL in it may have."""
    text = re.sub(r"^(\w+://)?.*@", r"\1***@", text, flags=re.S)
    return repr(re.sub(r"(://[^?]*\?).+", r"\1***", text, flags=re.S)[:200])


def _is_path(text: str) -> bool:
    """`docs` and `shared/docs` are folders, while `example.org/docs` and `wiki:8080` are sites."""
    first = text.partition("/")[0]
    if text.startswith(("/", ".", "~")):
        return True
    return bool(first) and first != "localhost" and not re.search(r"[.:@]|^https?$", first)


def _local_url(url: str, path: Path, typed: str) -> str:
    url = canonical_url(url) or url
    is_named_as_file = _DOCUMENT_NAME.search(typed) and not os.path.isdir(path)  # noqa: PTH112
    is_file = is_named_as_file or os.path.isfile(path)  # noqa: PTH113
    return url if is_file else f"{url.rstrip('/')}/"
