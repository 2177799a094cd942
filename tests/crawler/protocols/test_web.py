"""What Scrapy's middlewares, signals and settings expect of a download handler."""

import asyncio
import json
import ssl
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import StopDownload
from scrapy.http import HtmlResponse, Response, TextResponse, XmlResponse
from scrapy.settings import Settings
from scrapy.spiders import Spider

from crawler import settings as project_settings
from crawler.protocols.errors import NoAnswerError
from crawler.protocols.responses import make_response
from crawler.protocols.web import WebHandler
from tests.support.crawling import crawl
from tests.support.web import Answer, Site, page

ROBOTS = "User-agent: *\nDisallow: /secret"


class Probe:
    """A user's middleware and extension in one. It saves what it saw as the crawl's stats."""

    @classmethod
    def from_crawler(cls, crawler):
        self = cls()
        self.crawler, self.note = crawler, crawler.stats.set_value
        for name in ("headers_received", "bytes_received", "robots_parsed", "spider_closed"):
            crawler.signals.connect(getattr(self, name), getattr(signals, name))
        return self

    def process_request(self, request):
        if request.url.endswith("/cookies"):
            request.cookies["flavour"] = "oat"
        request.meta["dont_merge_cookies"] = request.url.endswith("/no-jar")
        if request.url.endswith("/other-jar"):
            request.meta["cookiejar"] = 2

    def process_response(self, request, response):
        self.note(f"title {response.url}", response.css("title::text").get())
        if response.url.endswith("/cookies"):
            for path in ("/secret", "/own"):
                self.crawler.engine.crawl(Request(response.urljoin(path), self.own))
        return response

    def own(self, response):
        self.note("own", response.url)

    def headers_received(self, headers, body_length, request):
        if request.url.endswith("/stop-head") and body_length and headers["Content-Type"]:
            raise StopDownload

    def bytes_received(self, data, request):
        if b"stop-body" in data and request.url.endswith("/stop-body"):
            raise StopDownload(fail=False)

    def robots_parsed(self, robotparser):
        self.note("allowed", [robotparser.allowed(f"http://a/{p}", "x") for p in ("", "secret")])

    def spider_closed(self):
        stats = json.dumps(self.crawler.stats.get_stats(), default=str)
        Path(self.crawler.settings["DATA_DIR"], "stats.json").write_text(stats)


@pytest.fixture(scope="module")
def web(tmp_path_factory):
    folder = tmp_path_factory.mktemp("handler")
    names = ("cookies", "no-jar", "other-jar", "stop-head", "stop-body")
    pages = {f"/{name}": page(name) for name in names}
    pages["/latin"] = Answer(
        b"<title>caf\xe9</title>", 200, {"Content-Type": "text/html;charset=latin1"}
    )
    home = Answer(page("home", *pages), 200, {"Set-Cookie": "session=hush1"})
    with Site({"/": home, "/robots.txt": ROBOTS, "/own": page("own"), **pages}) as site:
        given = {
            "HTTPCACHE_ENABLED": 1,
            "HTTPCACHE_DIR": folder / "cache",
            "HOST_CREDENTIALS": json.dumps({site.origin: {"headers": {"X-Key": "hush2"}}}),
            "RETRY_TIMES": 0,
        }
        probe = json.dumps({f"{__name__}.Probe": 500})
        done = crawl(
            folder / "data", site, DOWNLOADER_MIDDLEWARES=probe, COMPRESSION_ENABLED=0, **given
        )
        stats = json.loads((folder / "data" / "stats.json").read_text())
        yield SimpleNamespace(site=site, crawl=done, stats=stats, folder=folder, given=given)


def test_a_middleware_can_use_selectors(web):
    assert web.stats[f"title {web.site.url('/latin')}"] == "café"


def test_a_requests_cookies_and_jar_are_obeyed(web):
    sent = {asked.path: asked.headers["Cookie"] for asked in web.site.log}
    assert sorted(sent["/cookies"].split("; ")) == ["flavour=oat", "session=hush1"]
    assert sent["/no-jar"] is sent["/other-jar"] is None


def test_signals_can_stop_a_download_and_read_robots_txt(web):
    assert web.crawl.paths(web.site) & {"/stop-head", "/stop-body"} == {"/stop-body"}
    assert web.stats["allowed"] == [True, False]


def test_the_downloaders_stats_are_kept(web):
    answered = web.stats["downloader/response_count"]
    assert web.stats["downloader/request_count"] == answered + 1
    assert web.stats["downloader/exception_type_count/scrapy.exceptions.StopDownload"] == 1


def test_robots_txt_holds_for_a_components_own_request(web):
    assert web.stats["own"] == web.site.url("/own")
    assert not web.site.asked("/secret")


def test_the_web_spider_has_none_of_the_middlewares_that_the_frontier_replaces(web):
    assert not [
        name for name in web.stats if name.startswith(("retry/", "httperror/", "request_depth"))
    ]


def test_compression_can_be_turned_off(web):
    assert "gzip" not in web.site.asked("/")[0].headers.get("Accept-Encoding", "")


def test_the_cache_answers_a_second_crawl_and_holds_no_secret(web):
    again = crawl(web.folder / "again", web.site, **web.given)
    assert again.paths(web.site) >= web.crawl.paths(web.site)
    assert len(web.site.asked("/")) == 1
    files = [path for path in (web.folder / "cache").rglob("*") if path.is_file()]
    assert files
    assert not any(b"hush" in path.read_bytes() for path in files)


@pytest.mark.parametrize(
    ("content_type", "body", "kind"),
    [
        (b"text/html", b"<p>a<meta", HtmlResponse),
        (b"", b"<!doctype html><meta", HtmlResponse),
        (b"application/rss+xml", b"<rss/>", XmlResponse),
        (b"text/plain", "żółć".encode(), TextResponse),
    ],
)
def test_a_text_response_has_its_class_and_text(content_type, body, kind):
    response = make_response("http://a.test/", 200, [(b"content-type", content_type)], body)
    assert isinstance(response, kind)
    assert response.replace(status=404).text == body.decode()


def test_a_binary_response_has_no_text():
    assert type(make_response("http://a.test/a.pdf", 200, [], b"%PDF\0\1")) is Response


async def ask_tls_server(pem, **given):
    """What a server that demands a client certificate learns of the connection."""

    async def answer(reader, writer):
        await reader.readuntil(b"\r\n\r\n")
        name, version, _ = writer.get_extra_info("cipher")
        writer.write(f"HTTP/1.0 200 OK\r\n\r\n{version} {name}".encode())
        writer.close()

    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=pem)
    context.load_cert_chain(pem)
    context.verify_mode = ssl.CERT_REQUIRED
    context.maximum_version = ssl.TLSVersion.TLSv1_2
    async with await asyncio.start_server(answer, "127.0.0.1", 0, ssl=context) as server:
        url = f"https://127.0.0.1:{server.sockets[0].getsockname()[1]}/"
        return (await download(url, TLS_CA_FILE=pem, **given)).text


async def download(url, **given):
    settings = Settings()
    settings.setmodule(project_settings)
    settings.setdict(given)
    handler = WebHandler(Crawler(Spider, settings))
    try:
        return await handler.download_request(Request(url))
    finally:
        await handler.close()


def test_the_tls_settings_are_obeyed(tmp_path):
    pem, key = tmp_path / "both.pem", tmp_path / "key.pem"
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    more = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", pem]
    subprocess.run([*command.split(), *more], check=True, capture_output=True)
    pem.write_text(pem.read_text() + key.read_text())
    cipher = "ECDHE-ECDSA-AES128-GCM-SHA256"
    mine = {"TLS_CLIENT_CERT": pem, "TLS_CLIENT_KEY": key}
    assert (
        asyncio.run(ask_tls_server(pem, DOWNLOADER_CLIENT_TLS_CIPHERS=cipher, **mine))
        == f"TLSv1.2 {cipher}"
    )
    for wrong in ({}, {"DOWNLOAD_TLS_MIN_VERSION": "TLSv1.3", **mine}):
        with pytest.raises(NoAnswerError):
            asyncio.run(ask_tls_server(pem, **wrong))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has all of 127.0.0.0/8")
def test_connections_start_from_the_bind_address():
    peers = []

    class Peer(Answer):
        def send(self, connection):
            peers.append(connection.client_address[0])
            super().send(connection)

    with Site({"/": Peer()}) as site:
        asyncio.run(download(site.url(), DOWNLOAD_BIND_ADDRESS="127.0.0.2"))
    assert peers == ["127.0.0.2"]
