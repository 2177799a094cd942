import base64
import shutil
from contextlib import ExitStack
from types import SimpleNamespace
from urllib.parse import parse_qsl, quote_plus

import pyarrow.parquet
import pytest

from crawler.cli import main
from indexlib.corpus.outages import current_outages
from tests.support.crawling import Crawl, crawl, wait_until
from tests.support.redis_server import RedisServer
from tests.support.web import Answer, Site, page, redirect, status
from tests.support.wiki import PASSWORD, Wiki, anchors, cookies_of

TOKEN = "tok-4f9a81c2d7e6"
ENVIRONMENT = {"WIKI_PASSWORD": PASSWORD, "API_TOKEN": TOKEN}
WALLS = (401, 403, "redirect", "form", "notice")
ACTIONS = [
    ("/wiki/logout", ""),
    ("/wiki/bye", "Abmelden"),
    ("/wiki/1?action=delete", "x"),
    ("/wiki/notes/x", "Tidy up", 'data-method="delete"'),
]
MANUAL = [("/wiki/sql-delete.html", "DELETE"), ("/wiki/docs/how-to-log-out", "Log out")]


def configure(data, *sources):
    data.mkdir(exist_ok=True)
    (data / "new.toml").write_text("\n".join(sources))
    (data / "new.toml").replace(data / "freshdex.toml")
    return data


def source(name, seed, more=""):
    return f'[[source]]\nname = "{name}"\nseeds = ["{seed}"]\n{more}\n'


def why(capsys, data, url):
    main(["why", url, "--data", str(data)])
    return " ".join(capsys.readouterr().out.split())


def all_bytes(run):
    found = [run.output.encode()]
    for path in filter(lambda path: path.is_file(), run.data.rglob("*")):
        found.append(path.read_bytes())
        if path.suffix == ".parquet":
            found.append(repr(pyarrow.parquet.read_table(path).to_pylist()).encode())
    return b"".join(found)


def echoing_wiki():
    """Its form is a GET form, and its pages repeat the password and the session."""
    wiki = Wiki(method="get")

    def echo(asked):
        session = cookies_of(asked)["session"]
        field = f'<input type="hidden" name="csrf_token" value="{wiki.new_secret()}">'
        text = f"You are {session}, with {PASSWORD.replace('&', '&amp;')}. {field}"
        return Answer(page("Echo", f"/wiki/3?s={session}", text=text), headers={"X-Id": session})

    def with_ticket(asked):
        session = cookies_of(asked)["session"]
        return page("Two") if session in asked.path else redirect(f"/wiki/2?t={session}")

    wiki.private |= {"/wiki/1": echo, "/wiki/2": with_ticket}
    return wiki


def sign_on(wiki, service):
    """The wiki sends to another host, which asks for the user, then the password."""
    ticket = wiki.new_secret()

    def ask_password(asked):
        assert asked.body == b"user=robot"
        return '<form method="post" action="/third"><input type="password" name="password">'

    def hand_over(asked):
        assert dict(parse_qsl(asked.body.decode())) == {"password": PASSWORD}
        field = f'<input type="hidden" name="answer" value="{ticket}">'
        form = f'<form method="post" action="{wiki.url("/back")}">{field}</form>'
        return f'<body onload="document.forms[0].submit()">{form}'

    service.pages |= {
        "/first": '<form method="post" action="/second"><input name="user">',
        "/second": ask_password,
        "/third": hand_over,
    }
    wiki.pages["/login"] = redirect(service.url("/first"))
    wiki.pages["/back"] = lambda asked: ticket.encode() in asked.body and wiki.start_session()


@pytest.fixture(scope="module")
def company(tmp_path_factory):
    """One crawl of many sources whose logins work."""
    with ExitStack() as stack:
        wikis = {f"wall-{wall}": Wiki(wall, lifetime=7, count=20) for wall in WALLS}
        wikis |= {"echo": echoing_wiki(), "sso": Wiki(lifetime=5), "links": Wiki(), "hr": Wiki(403)}
        service, api, elsewhere = (stack.enter_context(Site()) for _ in range(3))
        for wiki in wikis.values():
            stack.enter_context(wiki)
        sign_on(wikis["sso"], service)

        links = wikis["links"]
        links.private["/wiki/1"] = page("Links", "/wiki/away") + anchors(*ACTIONS, *MANUAL)
        links.private |= {path: page(path) for path, _ in MANUAL}
        links.private["/wiki/away"] = redirect("/wiki/sign_out")
        links.pages["/open/"] = page("Open")
        forbidden = {
            f"/wiki/secret/{n}": (status(403), redirect("/login"))[n % 2] for n in range(12)
        }
        wikis["hr"].private |= forbidden | {"/wiki/1": page("Staff", *forbidden)}

        api.pages["/"] = lambda asked: page("API", elsewhere.url(), text=str(asked.headers))
        elsewhere.pages["/"] = page("Elsewhere")
        given = 'basic = "ann:${WIKI_PASSWORD}", headers = { X-Key = "${API_TOKEN}" }'
        data = configure(
            tmp_path_factory.mktemp("company") / "data",
            *(wiki.source(name) for name, wiki in wikis.items()),
            source("open", links.url("/open/")),
            source("api", api.url(), f'scope = "web"\ncredentials = {{ {given} }}'),
        )
        run = crawl(
            data,
            environment=ENVIRONMENT,
            LOG_LEVEL="DEBUG",
            HTTPCACHE_ENABLED=1,
            PRIVATE_HOSTS="127.0.0.1",
        )
        yield SimpleNamespace(run=run, wikis=wikis, api=api, elsewhere=elsewhere)


@pytest.mark.parametrize("name", [*(f"wall-{wall}" for wall in WALLS), "sso"])
def test_a_session_that_ends_is_started_again(company, name):
    wiki = company.wikis[name]
    assert company.run.paths(wiki) == set(wiki.private)
    rows = [row for row in company.run.rows if row["source"] == name]
    assert all(row["is_private"] and b"<form" not in row["body"] for row in rows)
    assert len(wiki.sessions) > 1
    assert all(left <= 0 for left in list(wiki.sessions.values())[:-1])


def test_forbidden_pages_cause_no_more_logins(company):
    wiki = company.wikis["hr"]
    assert wiki.attempts == 1
    assert company.run.paths(wiki) == {path for path in wiki.private if "secret" not in path}
    assert {company.run.outcome(wiki.url(f"/wiki/secret/{n}")) for n in (0, 1)} == {"refused"}


def test_a_public_source_on_the_same_host_is_fetched_logged_out(company):
    wiki = company.wikis["links"]
    assert [asked.headers["Cookie"] for asked in wiki.asked("/open/")] == [None]
    assert not company.run.pages[wiki.url("/open/")]["is_private"]


def test_credentials_go_to_the_seeds_hosts_alone(company):
    [asked] = company.api.asked("/")
    assert asked.headers["X-Key"] == TOKEN
    assert base64.b64decode(asked.headers["Authorization"][6:]).decode() == f"ann:{PASSWORD}"
    assert company.run.pages[company.api.url()]["is_private"]
    assert company.elsewhere.paths == ["/"]
    assert not any(a.headers["X-Key"] or a.headers["Authorization"] for a in company.elsewhere.log)


def test_no_link_that_logs_out_or_deletes_is_followed(company, capsys, tmp_path):
    wiki, data = company.wikis["links"], company.run.data
    assert {path for path, _ in MANUAL} <= company.run.paths(wiki)
    assert "logs out" in why(capsys, data, wiki.url("/wiki/bye"))
    assert "logs out" in why(capsys, data, wiki.url("/wiki/away"))
    assert "deletes" in why(capsys, data, wiki.url("/wiki/1?action=delete"))

    copy = shutil.copytree(data, tmp_path / "data", ignore=shutil.ignore_patterns("frontier*"))
    crawl(configure(copy, wiki.source("links")), environment=ENVIRONMENT, mode="refresh")
    assert len(wiki.asked("/wiki/2")) > 1
    assert not {"/wiki/sign_out", *(path for path, *_ in ACTIONS)} & set(wiki.paths)


def test_no_secret_is_written(company):
    echo, written = company.wikis["echo"], all_bytes(company.run)
    assert {"/wiki/1", "/wiki/2?t=REDACTED"} <= company.run.paths(echo)
    assert b"You are REDACTED, with REDACTED" in written
    assert list((company.run.data / "httpcache").rglob("*.msgpack"))
    basic = company.api.asked("/")[0].headers["Authorization"][6:]
    issued = [secret for wiki in company.wikis.values() for secret in wiki.secrets]
    assert not [each for each in ("c0rrect", TOKEN, basic, *issued) if each.encode() in written]


def test_a_failed_login_is_an_outage_of_its_source(tmp_path, capsys):
    with ExitStack() as stack:
        names = "wrong", "formless", "unset", "down", "foreign", "silent", "well"
        wikis = {name: stack.enter_context(Wiki()) for name in names}
        stranger = stack.enter_context(Site())
        data = configure(tmp_path / "data", wikis["wrong"].source("wrong"))
        before = crawl(data, environment=ENVIRONMENT).pages

        wikis["wrong"].password, wikis["wrong"].attempts = "another", 0
        wikis["formless"].pages["/login"] = page("Hello")
        wikis["down"].pages["/login"] = status(502)
        wikis["silent"].pages["/session"] = page("Goodbye")
        form = (
            f'<form method="post" action="{stranger.url()}"><input type="password" name="password">'
        )
        wikis["foreign"].pages["/login"] = form
        sources = [wiki.source(name) for name, wiki in wikis.items() if name != "unset"]
        configure(data, *sources, wikis["unset"].source("unset", "${NO_SUCH_PASSWORD}"))
        run = crawl(data, environment=ENVIRONMENT, mode="refresh", status=1)

        causes = {
            "wrong": "Check the user name and the password",
            "formless": "has no login form",
            "unset": "NO_SUCH_PASSWORD is not set",
            "down": "HTTP 502",
            "foreign": "is another site",
            "silent": "still asks for a login",
        }
        reported = [outage.cause for outage in current_outages(data)]
        for name, cause in causes.items():
            [line] = [each for each in reported if f"source {name} " in each]
            assert cause in line
            assert cause in why(capsys, data, wikis[name].url("/wiki/"))
            assert line in run.output
        assert before.items() <= run.pages.items()
        assert run.paths(wikis["well"]) == set(wikis["well"].private)
        assert (wikis["wrong"].attempts, stranger.log) == (1, [])
        assert len(wikis["silent"].asked("/session")) <= 2


def test_an_edited_login_takes_effect_in_a_running_crawl_on_redis(tmp_path):
    with Wiki() as wiki, RedisServer(tmp_path / "redis") as redis:
        data = configure(tmp_path / "data", wiki.source("wiki", "mistyped-1"))
        with Crawl(data, environment=ENVIRONMENT, mode="watch", REDIS_URL=redis.url) as run:
            wait_until(lambda: "refused it" in run.output)
            configure(data, wiki.source("wiki", PASSWORD))
            wait_until(lambda: set(wiki.private) <= set(wiki.paths))
        assert wiki.attempts == 2
        with redis.client() as server:
            server.config_set("rdbcompression", "no")
            kept = b"".join(key + (server.dump(key) or b"") for key in server.scan_iter())
    assert wiki.url("/login").encode() in kept
    (data / "freshdex.toml").unlink()
    secrets = ["mistyped", "c0rrect", quote_plus(PASSWORD), *wiki.secrets]
    assert not [each for each in secrets if each.encode() in kept + all_bytes(run)]


def test_an_unchanged_page_gets_a_row_when_it_becomes_private_or_public(tmp_path):
    def answer(asked):
        is_known = asked.headers["If-None-Match"] == '"1"'
        return Answer(b"", 304) if is_known else Answer(page("Same"), headers={"ETag": '"1"'})

    (folder := tmp_path / "files").mkdir()
    (folder / "a.txt").write_text("A note on tea.")
    with Site({"/": answer}) as site:
        for more in ("", 'credentials = { cookie = "a=b" }', ""):
            sources = source("site", site.url(), more), source("files", folder)
            run = crawl(configure(tmp_path / "data", *sources), mode="refresh")
    assert [row["is_private"] for row in run.rows if row["source"] == "site"] == [
        False,
        True,
        False,
    ]
    assert run.pages[(folder / "a.txt").as_uri()]["is_private"]
