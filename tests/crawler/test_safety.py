"""What a page can't make the crawler do. Every server here is the test's own, on loopback."""

import base64
import gzip
import json
import ssl
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address
from types import SimpleNamespace

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from crawler import settings
from tests.support.crawling import crawl
from tests.support.web import Answer, Drip, Site, page, redirect, status


@pytest.fixture(scope="module")
def limits(tmp_path_factory):
    folder = tmp_path_factory.mktemp("limits")
    (folder / "local").mkdir()
    secret = folder / "local" / ".secret.txt"
    secret.write_text("not for the web")
    zipped = {"Content-Encoding": "gzip"}
    pages = {
        "/to-file": redirect(secret.as_uri()),
        "/refresh-to-file": f'<meta http-equiv="refresh" content="0; url={secret.as_uri()}">',
        "/large": b"x " * 600_000,
        "/bomb": Answer(gzip.compress(bytes(50_000_000), 1), headers=zipped),
        "/zipped": Answer(gzip.compress(page("zipped").encode()), headers=zipped),
        "/endless": Drip(),
        "/cut-off": "<title>cut</title><p>Some words of a page cut short <meta",
        "/escape": redirect("gopher://\x1b[31mred/"),
    }
    with Site({"/": page("home", secret.as_uri(), *pages), **pages}) as site:
        given = {"DOWNLOAD_MAXSIZE": 1_000_000, "DOWNLOAD_TIMEOUT": 2, "RETRY_TIMES": 0}
        done = crawl(folder / "data", site, str(folder / "local"), **given)
        yield SimpleNamespace(site=site, crawl=done)


def test_a_page_never_leads_to_a_file_even_one_in_scope(limits):
    assert not [row for row in limits.crawl.fetches if ".secret" in row["url"]]


def test_size_inflation_and_time_are_limited(limits):
    outcomes = [limits.crawl.outcome(limits.site.url(p)) for p in ("/large", "/bomb", "/endless")]
    assert outcomes == ["too large", "too large", "failed"]
    assert limits.crawl.paths(limits.site) >= {"/", "/zipped", "/cut-off"}


def test_a_servers_control_characters_never_reach_the_terminal(limits):
    assert (
        "\x1b"
        not in limits.crawl.output + limits.crawl.last_fetch(limits.site.url("/escape"))["detail"]
    )


def test_there_is_no_console_or_control_listener():
    enabled = [path for path, order in settings.EXTENSIONS_BASE.items() if order is not None]
    assert not [path for path in enabled if "telnet" in path or "remote" in path]


def test_on_the_open_web_only_named_hosts_may_be_private(tmp_path):
    with Site(otherwise=page("inside")) as inside, Site() as seed:
        by_name, by_address = f"http://a.localhost:{inside.port}/", inside.url()
        seed.pages["/"] = page("seed", by_name, by_address, "/away")
        seed.pages["/away"] = redirect(f"{by_address}landing")
        start = f"http://localhost:{seed.port}/"
        done = crawl(tmp_path / "data", start, scope="web")
        assert inside.log == []
        for url in (by_name, by_address, f"{by_address}landing"):
            assert done.outcome(url) == "private address"
        allowed = crawl(tmp_path / "data", PRIVATE_HOSTS="a.localhost")
    assert set(allowed.pages) == {start, by_name}


def own_authority(folder):
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "test")])
    now, day = datetime.now(UTC), timedelta(days=1)
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
        .add_extension(
            x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))]), False
        )
        .sign(key, hashes.SHA256())
    )
    pem, plain = serialization.Encoding.PEM, serialization.NoEncryption()
    path = folder / "own.pem"
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, plain)
    path.write_bytes(certificate.public_bytes(pem) + private)
    return path


def test_tls_is_verified_and_a_private_authority_can_be_trusted(tmp_path):
    authority = own_authority(tmp_path)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(authority)
    with Site({"/": page("secure")}, tls=context) as site:
        refused = crawl(tmp_path / "data", site, RETRY_TIMES=0, status=1)
        assert "TLS_CA_FILE" in refused.output
        assert site.log == []
        assert crawl(tmp_path / "data", site, TLS_CA_FILE=authority).paths(site) == {"/"}


def test_credentials_go_to_their_host_alone_and_are_never_written(tmp_path):
    with Site() as wiki, Site({"/": page("typed")}) as typed, Site(otherwise=page("x")) as other:
        wiki.pages["/"] = Answer(
            page("wiki", "/out"), headers={"Set-Cookie": "s=hush-set; Path=/a"}
        )
        wiki.pages["/out"] = redirect(other.url("/landing"))
        given = {
            "basic": "ann:hush-basic",
            "cookie": "k=hush-cookie",
            "headers": {"X-Key": "hush-key"},
        }
        done = crawl(
            tmp_path / "data",
            *(wiki, other, typed.url().replace("//", "//bob:hush%2Dtyped@")),
            HOST_CREDENTIALS=json.dumps({f"127.0.0.1:{wiki.port}": given}),
            LOG_LEVEL="debug",
        )
    logins = [base64.b64encode(login).decode() for login in (b"ann:hush-basic", b"bob:hush-typed")]
    for asked in wiki.log:
        sent = [asked.headers[name] for name in ("Authorization", "Cookie", "X-Key")]
        assert sent == [f"Basic {logins[0]}", "k=hush-cookie", "hush-key"]
    assert {asked.headers["Authorization"] for asked in typed.log} == {f"Basic {logins[1]}"}
    assert other.asked("/landing")
    frontier = b"".join(file.read_bytes() for file in (done.data / "frontier").iterdir())
    elsewhere = [str(asked.headers) for asked in other.log]
    written = repr((done.output, done.rows, done.fetches, frontier, elsewhere))
    assert not [secret for secret in ("hush", *logins) if secret in written]


def test_a_proxy_is_used(tmp_path):
    with Site() as site, Site(otherwise=status(404)) as proxy:
        proxy.pages[site.url()] = page("through the proxy")
        environment = {
            "http_proxy": proxy.origin.replace("//", "//u:p@"),
            "no_proxy": "",
            "NO_PROXY": "",
        }
        assert crawl(tmp_path / "data", site, environment=environment).paths(site) == {"/"}
    assert site.log == []
    assert proxy.log[0].headers["Proxy-Authorization"] == "Basic dTpw"
