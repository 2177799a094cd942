"""Reading what a request asks for. Anything wrong is a UsageError, which becomes a 400."""

import re
from collections.abc import Iterable, Sequence

from starlette.datastructures import QueryParams
from starlette.exceptions import HTTPException
from starlette.requests import Request

from indexlib.errors import UsageError
from indexlib.urls import canonical_url, site_of

MAX_HITS = 1000
MAX_OFFSET = 1_000_000
MAX_FORM_BYTES = 65_536
MAX_LIST_VALUES = 1000

_FLAGS = {"1": True, "true": True, "0": False, "false": False}


class Parameters:
    """A query string or a form. An empty value counts as a missing one."""

    def __init__(self, values: QueryParams) -> None:
        self._values = values

    def text(self, name: str) -> str:
        return self._values.get(name, "")

    def required(self, name: str) -> str:
        if not self.text(name).strip():
            raise UsageError(f"the parameter {name} is missing or empty")
        return self.text(name)

    def number(self, name: str, default: int, least: int, most: int) -> int:
        text = self.text(name).strip()
        if not text:
            return default
        if not (re.fullmatch(r"[0-9]{1,9}", text) and least <= int(text) <= most):
            raise UsageError(f"{name} must be a whole number from {least} to {most}")
        return int(text)

    def choice(self, name: str, choices: Sequence[str]) -> str:
        """One of `choices`; the first is the default."""
        text = self.text(name) or choices[0]
        if text not in choices:
            raise UsageError(f"{name} must be one of: {', '.join(choices)}")
        return text

    def flag(self, name: str) -> bool:
        text = self.text(name).lower() or "0"
        if text not in _FLAGS:
            raise UsageError(f"{name} must be one of: {', '.join(_FLAGS)}")
        return _FLAGS[text]

    def words(self, name: str) -> tuple[str, ...]:
        """The distinct values of a parameter that is repeated, or a list with commas or spaces."""
        words = _distinct(" ".join(self._values.getlist(name)).replace(",", " ").split())
        if len(words) > MAX_LIST_VALUES:
            raise UsageError(f"{name} may have {MAX_LIST_VALUES:,} values at most")
        return words

    def sites(self, name: str) -> tuple[str, ...]:
        return _distinct(map(_site, self.words(name)))


async def read_form(request: Request) -> Parameters:
    body = bytearray()
    async for part in request.stream():
        body += part
        if len(body) > MAX_FORM_BYTES:
            raise HTTPException(413, f"a form may have {MAX_FORM_BYTES:,} bytes at most")
    return Parameters(QueryParams(bytes(body)))


def _distinct(words: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(words))


def _site(typed: str) -> str:
    """People paste whole addresses where a site is asked for."""
    url = canonical_url(typed if "://" in typed else f"http://{typed}")
    if url is None or not site_of(url):
        raise UsageError(f"{typed[:100]} is not a site; write one like docs.example.org")
    return site_of(url)
