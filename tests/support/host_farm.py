"""Many loopback hosts, a port each, that share one timed log."""

import asyncio
import random
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import pairwise
from typing import NamedTuple, Self

from aiohttp import web

Pages = Callable[[int, web.BaseRequest], web.Response | None]
"""From a host's number and a request to the answer; None is a 404."""


class Arrival(NamedTuple):
    at: float  # time.monotonic()
    host: int
    path: str
    status: int
    agent: str


class HostFarm:
    def __init__(self, pages: Pages, hosts: int, latency: float = 0.0) -> None:
        self._pages = pages
        self._hosts = hosts
        self._latency = latency
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._runner: web.ServerRunner
        self._numbers: dict[int, int] = {}
        self.urls: list[str] = []
        self.log: list[Arrival] = []

    def __enter__(self) -> Self:
        self._thread.start()
        asyncio.run_coroutine_threadsafe(self._start(), self._loop).result()
        return self

    def __exit__(self, *_: object) -> None:
        asyncio.run_coroutine_threadsafe(self._runner.cleanup(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def shortest_gap(self) -> float:
        """Between two requests to one host."""
        times = defaultdict(list)
        for arrival in self.log:
            times[arrival.host].append(arrival.at)
        return min(later - earlier for each in times.values() for earlier, later in pairwise(each))

    async def _start(self) -> None:
        server = web.Server(self._answer, access_log=None)
        self._runner = web.ServerRunner(server, shutdown_timeout=0.1)
        await self._runner.setup()
        for _ in range(self._hosts):
            await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        for number, (_, port) in enumerate(self._runner.addresses):
            self._numbers[port] = number
            self.urls.append(f"http://127.0.0.1:{port}/")

    async def _answer(self, request: web.BaseRequest) -> web.Response:
        at, host = time.monotonic(), self._numbers[int(request.host.rpartition(":")[2])]
        response = self._pages(host, request)
        if response is None:
            response = web.Response(status=404)
        agent = request.headers.get("User-Agent", "")
        self.log.append(Arrival(at, host, request.path, response.status, agent))
        await asyncio.sleep(self._latency)
        return response


def article(
    name: str, links: Iterable[str] = (), footer: str = "", words: int = 80
) -> web.Response:
    """A page whose text is its own, and always the same for the same name."""
    rng = random.Random(name)
    text = " ".join(rng.choices(_WORDS, k=words))
    anchors = "".join(f'<a href="{link}">more</a> ' for link in links)
    html = f"<title>{name}</title><main><p>{text}</p></main><footer>{anchors}{footer}</footer>"
    return web.Response(text=html, content_type="text/html")


def tree(pages: int, branches: int = 3, words: int = 80) -> Pages:
    """On each host, /0 to /`pages - 1` below a front page. Only its parent links to a page."""

    def answer(host: int, request: web.BaseRequest) -> web.Response | None:
        name = request.path[1:] or "-1"
        if not name.lstrip("-").isdecimal() or int(name) >= pages:
            return None
        first = (int(name) + 1) * branches
        children = range(first, min(first + branches, pages))
        return article(f"Host {host} page {name}", map("/{}".format, children), words=words)

    return answer


_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstv" for vowel in "aeiou"]
_WORDS = [first + second for first in _SYLLABLES for second in _SYLLABLES]
