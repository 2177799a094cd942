"""The parts of URLs that scopes go by: sites, domains and folders."""

import functools
import os
import re
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Generic, TypeVar
from urllib.parse import unquote_to_bytes

from indexlib.urls import folder_of, site_of, without_fragment

SCOPES = ("prefix", "host", "domain", "web")
WEB_SCHEMES = ("http", "https")

UrlFilter = Callable[[str], bool]
Value = TypeVar("Value")

_NUMERIC_HOST = re.compile(r"[\d.]+|\[.*\]")


def scheme_of(url: str) -> str:
    return url.partition(":")[0]


@functools.lru_cache(maxsize=1024)  # a visit asks about its URL many times
def origin_of(url: str) -> str:
    return f"{scheme_of(url)}://{site_of(url)}"


def path_of(url: str) -> str:
    """The path with its query and its hash route."""
    return url[len(origin_of(url)) :]


@functools.lru_cache(maxsize=1024)
def bare_path_of(url: str) -> str:
    """The path alone."""
    return without_fragment(path_of(url)).partition("?")[0]


def host_of(url: str) -> str:
    """The host without its port."""
    site = site_of(url)
    return site if site.endswith("]") else site.rsplit(":", 1)[0]


def path_of_file_url(url: str) -> Path:
    return Path(os.fsdecode(unquote_to_bytes(bare_path_of(url))))


def roots_after_redirect(seed: str, target: str) -> list[str]:
    """The URLs whose folders join the scope when a seed redirects."""
    is_same_site = site_of(seed).removeprefix("www.") == site_of(target).removeprefix("www.")
    return [target, origin_of(target) + folder_of(seed)] if is_same_site else [target]


def roots_of_landing(seed: str, url: str, links: Iterable[str]) -> list[str]:
    """The same for the page that a seed's redirects end at, which has these links."""
    return [*roots_after_redirect(seed, url), root_of_landing_page(seed, url, links)]


def root_of_landing_page(seed: str, url: str, links: Iterable[str]) -> str:
    """The folder to crawl where a seed's redirects end at `url`, a page with these links.

    `/manual/intro` may be a page in `/manual/`, or a folder itself. Its links tell which.
    """
    own = origin_of(url) + folder_of(url)
    parent = origin_of(url) + bare_path_of(url).rpartition("/")[0] + "/"
    if own == parent or own.split("/")[-2] == folder_of(seed).split("/")[-2]:
        return own
    nearby = [link for link in links if link.startswith(parent)]
    below = sum(link.startswith(own) for link in nearby)
    is_at_top = path_of(parent) == "/"
    return own if below > (0 if is_at_top else len(nearby) - below) or not nearby else parent


class Folders(Generic[Value]):
    """Maps the folders of URLs to values. A lookup costs the same however many there are."""

    def __init__(self, items: Iterable[tuple[str, Value]] = ()) -> None:
        self._by_place: dict[str, dict[str, Value]] = {}
        for url, value in items:
            self.add(url, value)

    def add(self, url: str, value: Value) -> None:
        self._by_place.setdefault(place_of(url), {})[folder_of(url)] = value

    def closest(self, url: str) -> Value | None:
        """The value of the deepest folder that holds the URL. `/docs/` also holds `/docs`."""
        folders = self._by_place.get(place_of(url), {})
        return folders.get(_closest(folders, url))

    def closest_folder(self, url: str) -> str:
        """The path of that folder, which is empty if there is none."""
        return _closest(self._by_place.get(place_of(url), {}), url)

    def exactly(self, url: str) -> Value | None:
        """The value of the folder that the URL stands for."""
        return self._by_place.get(place_of(url), {}).get(folder_of(url))

    def first_on_site(self, url: str) -> Value | None:
        return next(iter(self._by_place.get(place_of(url), {}).values()), None)


def _closest(folders: Mapping[str, object], url: str) -> str:
    path = bare_path_of(url) + "/"
    end = len(path)
    while folders and (end := path.rfind("/", 0, end)) >= 0:
        if (folder := path[: end + 1]) in folders:
            return folder
    return ""


class SkipExtensions:
    """A URL filter for files that hold no text."""

    def __init__(self, extensions: Iterable[str]) -> None:
        self._endings = tuple(f".{each.strip(' .').lower()}" for each in extensions if each)

    def __call__(self, url: str) -> bool:
        return not without_fragment(url).partition("?")[0].lower().endswith(self._endings)

    def __str__(self) -> str:
        return "SKIP_EXTENSIONS"


@functools.lru_cache(maxsize=1024)
def place_of(url: str) -> str:
    """The http and the https side of a host are one place."""
    return origin_of(url).removeprefix("http://").removeprefix("https://")


def domain_of(url: str) -> str:
    """The registered domain, or the host and port of a numeric address."""
    host = host_of(url)
    return site_of(url) if _NUMERIC_HOST.fullmatch(host) else _registered_domain(host)


@functools.lru_cache(maxsize=10_000)
def _registered_domain(host: str) -> str:
    return _domain_finder()(host) or ".".join(host.split(".")[-2:])


@functools.cache
def _domain_finder() -> Callable[[str], str]:
    import tldextract

    # The bundled list of public suffixes: nothing is downloaded.
    split = tldextract.TLDExtract(None, suffix_list_urls=(), include_psl_private_domains=True)
    return lambda host: split(host).top_domain_under_public_suffix
