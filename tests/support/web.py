"""A real web server on loopback, with a log of what it was asked and a name for each fault."""

import html
import random
import sys
import threading
import time
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import pairwise
from typing import NamedTuple


class Asked(NamedTuple):
    path: str
    headers: Message
    at: float
    body: bytes = b""


@dataclass
class Answer:
    body: str | bytes = b""
    status: int = 200
    headers: dict = field(default_factory=dict)

    def send(self, connection):
        body = self.body.encode() if isinstance(self.body, str) else self.body
        headers = {"Content-Type": "text/html; charset=utf-8", "Content-Length": len(body)}
        connection.send_response(self.status)
        for name, value in (headers | self.headers).items():
            connection.send_header(name, value)
        connection.end_headers()
        connection.wfile.write(body)


class HangUp:
    """Closes the connection without a word."""

    def send(self, connection):
        connection.close_connection = True


class Drip:
    """Sends a byte now and then, and never finishes."""

    def send(self, connection):
        connection.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
        while not connection.server.site.stopped.wait(0.05):
            connection.wfile.write(b"x")
            connection.wfile.flush()
        connection.close_connection = True


class InTurn:
    """Gives each answer once, and the last from then on."""

    def __init__(self, *answers):
        self._answers = list(answers)

    def __call__(self, asked):
        return self._answers.pop(0) if len(self._answers) > 1 else self._answers[0]


def slow(seconds, answer):
    return lambda asked: time.sleep(seconds) or answer


def status(code, **headers):
    return Answer(f"<h1>{code}</h1>", code, {k.replace("_", "-"): v for k, v in headers.items()})


def redirect(location, code=302, **headers):
    return status(code, Location=location, **headers)


def prose(seed, words=30):
    """Text that is the same for the same seed, and like no other."""
    rng = random.Random(str(seed))
    syllables = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
    return " ".join("".join(rng.choices(syllables, k=3)) for _ in range(words)) + "."


def page(title, *links, text=None, head=""):
    anchors = "".join(f'<a href="{html.escape(link)}"></a>' for link in links)
    return (
        f"<!doctype html><html><head><title>{title}</title>{head}</head>"
        f"<body><p>{prose(title) if text is None else text}</p>{anchors}</body></html>"
    )


def tree(count, name="page"):
    """A site of distinct pages, each linking to the next four."""
    paths = ["/", *(f"/{name}/{number}" for number in range(1, count))]
    return {p: page(f"{name} {n}", *paths[4 * n + 1 : 4 * n + 5]) for n, p in enumerate(paths)}


class Site:
    """Serves `pages`, which maps a path to a body, an Answer, or a function of what was Asked.

    Other paths go to `otherwise`. Both may be changed while it runs. Use it in a `with`.
    """

    def __init__(self, pages=None, otherwise=None, tls=None):
        self.pages = pages if pages is not None else {}
        self.otherwise = otherwise or status(404)
        self.log = []
        self.stopped = threading.Event()
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.site = self
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.port = self._server.server_address[1]
        self.origin = f"{'https' if tls else 'http'}://127.0.0.1:{self.port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.stopped.set()
        self._server.shutdown()
        self._server.server_close()

    def url(self, path="/"):
        return self.origin + path

    @property
    def paths(self):
        """What was asked for, in order, less robots.txt and the crawler's guesses."""
        paths = [asked.path for asked in self.log if "no-such-page-" not in asked.path]
        return [path for path in paths if path not in ("/robots.txt", "/sitemap.xml")]

    def asked(self, path):
        return [asked for asked in self.log if asked.path == path]

    @property
    def gaps(self):
        return [later - earlier for earlier, later in pairwise(sorted(a.at for a in self.log))]

    def answer(self, asked):
        self.log.append(asked)
        answer = self.pages.get(asked.path, self.otherwise)
        while callable(answer):
            answer = answer(asked)
        return Answer(answer) if isinstance(answer, str | bytes) else answer


class _Server(ThreadingHTTPServer):
    request_queue_size = 128

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), OSError):  # a client may hang up
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    wbufsize = -1
    disable_nagle_algorithm = True

    def do_GET(self):
        self.server.site.answer(Asked(self.path, self.headers, time.monotonic())).send(self)

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"] or 0))
        self.server.site.answer(Asked(self.path, self.headers, time.monotonic(), body)).send(self)

    def log_message(self, *_):
        pass
