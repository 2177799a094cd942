"""file: URLs below a seed. A folder is served as a page of links to what it holds."""

import asyncio
import html
import mimetypes
import os
from email.utils import formatdate
from pathlib import Path
from typing import Self
from urllib.parse import quote

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from crawler.protocols.context import context_of
from crawler.protocols.errors import TooLargeError
from crawler.protocols.responses import make_response
from indexlib.sources.scope import path_of_file_url
from indexlib.urls import canonical_url, folder_of


class FolderHandler:
    lazy = True

    def __init__(self, max_size: int) -> None:
        self._max_size = max_size

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler.settings.getint("DOWNLOAD_MAXSIZE"))

    async def download_request(self, request: Request) -> Response:
        try:
            return await asyncio.to_thread(self._answer, request)
        except (FileNotFoundError, NotADirectoryError, ValueError):
            return _response(request.url, 404)
        except PermissionError:
            return _response(request.url, 403)

    async def close(self) -> None:
        """Nothing is held open."""

    def _answer(self, request: Request) -> Response:
        url, path = request.url, path_of_file_url(request.url)
        if not self._is_below_a_seed(request, Path(os.path.realpath(path))):
            raise PermissionError(path)  # a symbolic link that leads out
        if path.is_dir():
            return _listing(url, path)
        status = path.stat()
        if not path.is_file():
            raise PermissionError(path)  # a pipe or a device, which may never end
        if 0 < self._max_size < status.st_size:
            raise TooLargeError(f"more than {self._max_size:,} bytes")
        etag = f'"{status.st_mtime_ns:x}-{status.st_size:x}"'
        if request.headers.get("If-None-Match") == etag.encode():
            return _response(url, 304)
        headers = {
            "Content-Type": mimetypes.guess_type(path.name)[0] or "application/octet-stream",
            "Last-Modified": formatdate(status.st_mtime, usegmt=True),
            "ETag": etag,
        }
        return _response(url, 200, headers, path.read_bytes())

    def _is_below_a_seed(self, request: Request, real: Path) -> bool:
        """`real` is where the URL's path leads: below its own seed, or by a link below another."""
        for place in (request.url, canonical_url(real.as_uri())):
            seed = place and context_of(request).provenance.seed_holding(place)
            if seed and real.is_relative_to(
                path_of_file_url(f"file://{folder_of(seed)}").resolve()
            ):
                return True
        return False


def _response(
    url: str, status: int, headers: dict[str, str] | None = None, body: bytes = b""
) -> Response:
    pairs = [(name.encode(), value.encode()) for name, value in (headers or {}).items()]
    return make_response(url, status, pairs, body)


def _listing(url: str, folder: Path) -> Response:
    if not url.endswith("/"):
        return _response(url, 301, {"Location": f"{url}/"})
    # A link to a folder is either a second way into it, or a way out.
    names = sorted(
        entry.name + "/" * entry.is_dir()
        for entry in folder.iterdir()
        if not entry.name.startswith(".") and not (entry.is_symlink() and entry.is_dir())
    )
    links = "".join(
        f'<li><a href="./{quote(os.fsencode(name))}">{html.escape(name)}</a>' for name in names
    )
    headers = {"Content-Type": "text/html; charset=utf-8", "X-Robots-Tag": "noindex"}
    return _response(url, 200, headers, f"<!doctype html><ul>{links}</ul>".encode(errors="replace"))
