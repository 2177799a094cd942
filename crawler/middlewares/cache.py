"""The storage of Scrapy's HTTP cache: one MessagePack file for each response."""

import gzip
import tempfile
import time
from pathlib import Path

import msgpack
import xxhash
from scrapy import Request, Spider
from scrapy.http import Response
from scrapy.settings import BaseSettings

from crawler.protocols.context import context_of
from crawler.protocols.responses import make_response
from indexlib.storage.local import FolderStore, make_folders

_SECRET_HEADERS = (b"Set-Cookie", b"Authentication-Info", b"Proxy-Authentication-Info")


class CacheStorage:
    """Keeps nothing of a request but its fingerprint, so that no credentials reach the disk."""

    def __init__(self, settings: BaseSettings) -> None:
        self._data = FolderStore(settings["DATA_DIR"])
        self._folder = Path(settings["DATA_DIR"], Path(settings["HTTPCACHE_DIR"]).expanduser())
        self._lifetime = settings.getint("HTTPCACHE_EXPIRATION_SECS")
        self._is_gzipped = settings.getbool("HTTPCACHE_GZIP")

    def open_spider(self, spider: Spider) -> None:
        """Nothing is held open."""

    def close_spider(self, spider: Spider) -> None:
        """Nothing is held open."""

    def retrieve_response(self, spider: Spider, request: Request) -> Response | None:
        try:
            data = self._path(spider, request).read_bytes()
        except FileNotFoundError:
            return None
        entry = msgpack.unpackb(gzip.decompress(data) if self._is_gzipped else data)
        stored_at, status, headers, body = entry
        if 0 < self._lifetime < time.time() - stored_at:
            return None
        request.meta["cache_timestamp"] = stored_at
        return make_response(request.url, status, headers, body)

    def store_response(self, spider: Spider, request: Request, response: Response) -> None:
        # Neither is the whole page, so neither can answer a later request.
        if response.status == 304 or "download_stopped" in response.flags:
            return
        headers = [
            (name, value)
            for name, values in response.headers.items()
            for value in values
            if name not in _SECRET_HEADERS
        ]
        data = msgpack.packb((time.time(), response.status, headers, response.body))
        path = self._path(spider, request)
        self._data.make_root()
        make_folders(path.parent)
        # Only its owner can read a temporary file, which suits a page from behind a login.
        with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as file:
            file.write(gzip.compress(data) if self._is_gzipped else data)
        Path(file.name).replace(path)

    def _path(self, spider: Spider, request: Request) -> Path:
        key = spider.crawler.request_fingerprinter.fingerprint(request).hex()
        # A page from behind credentials must not answer a request that has none.
        if identity := context_of(request).identity:
            key += "-" + xxhash.xxh3_64_hexdigest(
                identity.jar.owner.encode() if identity.jar else b""
            )
        return self._folder / spider.name / key[:2] / f"{key}.msgpack{'.gz' * self._is_gzipped}"
