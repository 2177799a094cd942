import json
import re
import shlex
import shutil
from contextlib import closing
from types import SimpleNamespace

import pytest

from crawler.cli import main
from crawler.frontier.contract import Step, Task
from crawler.frontier.opening import open_frontier
from indexlib.corpus.writer import FetchWriter
from tests.support.redis_server import RedisServer
from tests.support.serving import FULL_SPEED, freshdex, html_page, links_to, static_site
from tests.support.web import InTurn, Site, page, status

TWIN = html_page("Tides", "<p>The tide turns twice a day in the narrow sound.</p>")
LINKED = ["a.html", "b.html", "shy.html", "gone.html", "private/x.html", "sub", "../outside.html"]
NOFOLLOW = '<a rel="nofollow" href="advert.html">boats</a>'
FILES = {
    "robots.txt": "User-agent: *\nDisallow: /docs/private/\n",
    "docs/index.html": html_page("Harbour", f"<p>The harbour guide.</p>{links_to(LINKED)}"),
    "docs/a.html": TWIN,
    "docs/b.html": TWIN,
    "docs/shy.html": html_page("Shy", "<p>Unlisted.</p>", '<meta name="robots" content="noindex">'),
    "docs/sub/index.html": html_page("Berths", f"<p>Visitors moor on the east quay.</p>{NOFOLLOW}"),
    "docs/orphan.html": html_page("Orphan", "<p>Nobody links here.</p>"),
}


@pytest.fixture(scope="module")
def crawl(tmp_path_factory):
    root = tmp_path_factory.mktemp("crawl")
    with static_site(root / "site", FILES) as site:
        freshdex("crawl", site + "docs/", *FULL_SPEED, cwd=root)
        freshdex("crawl", "-a", "mode=refresh", *FULL_SPEED, cwd=root)
    assert main(["build", "--data", str(root / "data")]) == 0
    return SimpleNamespace(data=root / "data", docs=site + "docs/", host=site.split("/")[2])


@pytest.fixture
def run(capsys, monkeypatch):
    monkeypatch.setenv("SCRAPY_SETTINGS_MODULE", "crawler.settings")

    def run(data, *words, status=0):
        capsys.readouterr()
        assert main([*map(str, words), "--data", str(data)]) == status
        printed = capsys.readouterr()
        return printed.err if status else printed.out

    return run


@pytest.mark.parametrize(
    ("path", "verdict"),
    [
        ("", "indexed"),
        ("sub/?utm_source=mail#top", "indexed"),
        ("sub", "redirected"),
        ("shy.html", "noindex"),
        ("gone.html", "not found"),
        ("private/x.html", "forbidden"),
        ("../outside.html", "out of scope"),
        ("chart.png", "out of scope"),
        ("sub/advert.html", "not followed"),
        ("orphan.html", "never linked"),
    ],
)
def test_why(crawl, run, path, verdict):
    assert json.loads(run(crawl.data, "why", crawl.docs + path, "--json"))["verdict"] == verdict


def test_why_gives_a_fetchs_status_once(crawl, run):
    assert run(crawl.data, "why", crawl.docs + "gone.html").endswith("not found, HTTP 404\n")


def test_why_names_the_original_and_knows_takedowns(crawl, run):
    a, b = crawl.docs + "a.html", crawl.docs + "b.html"
    told = {run(crawl.data, "why", url).partition("\n")[0] for url in (a, b)}
    assert told in ({f"{x}: indexed", f"{y}: duplicate of {x}"} for x, y in [(a, b), (b, a)])
    run(crawl.data, "remove", a)
    assert "taken down" in run(crawl.data, "why", a.removeprefix("http://"))
    run(crawl.data, "restore", a)


def test_the_census_adds_up(crawl, run):
    report = json.loads(run(crawl.data, "report", "--json"))
    taken, robots, retries, excluded, requests = report["accounts"].values()
    assert taken + robots + retries - excluded == requests and robots and excluded
    assert report["hosts"] == {crawl.host: requests}
    assert sum(report["status_codes"].values()) == requests
    assert sum(report["sizes"].values()) == sum(report["mime_types"].values())
    counts = {"stored": 5, "exact_duplicates": 1, "noindex": 1, "indexed": 3, "merged": 1}
    assert report["pages"] == counts | {"unconverted": {}}
    assert report["frontier"]["queued"] == 0 < report["frontier"]["seen"]
    assert 0 < report["freshness"]["freshness"] <= 1
    table = run(crawl.data, "report")
    assert re.search(rf"= HTTP requests +{requests}\b", table)
    assert "What another budget would buy" in table


def test_the_accounts_match_the_servers_log_and_the_deny_pattern_the_trap(tmp_path, run):
    def calendar(asked):
        day = re.fullmatch(r"/day/(\d+)", asked.path)
        return page("Day", f"/day/{int(day[1]) + 1}", text="No events.") if day else status(404)

    pages = {"/": page("Home", "/day/1", "/shaky"), "/shaky": InTurn(status(500), page("Shaky"))}
    with Site(pages, calendar) as site:
        freshdex("crawl", site.url(), "-s", "TRAP_BARREN_PAGES=5", *FULL_SPEED, cwd=tmp_path)
    report = json.loads(run(tmp_path / "data", "report", "--json"))
    assert report["accounts"]["http_requests"] == len(site.log)
    assert report["accounts"]["retries"] == 1
    (trap,) = report["traps"]
    assert re.search(trap["deny"], site.url("/day/999"))
    assert not re.search(trap["deny"], site.url("/shaky"))


def test_a_shared_frontier_shows_its_workers_leases_and_hosts(tmp_path, run):
    urls = [f"https://a.test/{n}" for n in range(3)]
    with RedisServer(tmp_path / "redis") as redis:
        with closing(open_frontier({"DATA_DIR": tmp_path, "REDIS_URL": redis.url})) as frontier:
            frontier.step(Step("north", adds=[Task(url) for url in urls], take=1))
        shared = ["-s", f"REDIS_URL={redis.url}"]
        table = run(tmp_path, "report", *shared)
        assert ": queued" in run(tmp_path, "why", urls[2], *shared)
    assert re.search(r"Queued +2\n +Leased +1\n", table)
    assert re.search(r"north +1 ", table) and re.search(r"a\.test +2 ", table)


def test_findings_can_be_pasted_and_stay_text(tmp_path, run):
    deny = r"^https://a\.test/it's/[a-z]+\?day="
    hostile = "\x1b[2J[bold]<script>"
    rows = [(f"https://a.test/it's/x?day={n}", "trap", deny, False) for n in range(3)]
    rows += [("https://b.test/", "mirror", "https://a.test", False)]
    rows += [("https://c.test/", "failed", hostile, True)]
    log = FetchWriter(tmp_path)
    for url, outcome, detail, requested in rows:
        fields = {"url": url, "outcome": outcome, "detail": detail, "requested": requested}
        log.add(fields | {"kind": "page", "attempt": 0})
    log.close()

    report = json.loads(run(tmp_path, "report", "--json"))
    assert report["traps"] == [{"deny": deny, "urls": 3, "example": rows[0][0]}]
    assert report["mirrors"][0]["mirror_of"] == "https://a.test"
    table = run(tmp_path, "report")
    assert shlex.split(re.search("-a deny=.*", table)[0]) == ["-a", f"deny={deny}"]
    assert "\x1b" not in table and "[bold]<script>" in table
    run(tmp_path, "report", "--html", tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert "<svg" in page and "&lt;script&gt;" in page and "<script" not in page
    assert ": trapped" in run(tmp_path, "why", rows[0][0])
    story = run(tmp_path, "why", "c.test")
    assert ": failed" in story and "\x1b" not in story


@pytest.mark.parametrize("words", [["report"], ["why", "a.test"]])
def test_an_empty_folder_says_what_to_do(tmp_path, run, words):
    assert "freshdex crawl URL" in run(tmp_path / "typo", *words, status=1)
    assert not (tmp_path / "typo").exists()


@pytest.mark.parametrize(
    ("module", "setting", "message"),
    [
        ("no_such_settings", "DEPTH_LIMIT=1", "on PYTHONPATH"),
        ("json", "DEPTH_LIMIT=1", "from crawler.settings import *"),
        ("", "REDIS_PARAMS=socket_timeout=3", "REDIS_PARAMS must be a JSON object"),
        ("", "DATA_DIR=", "name is empty"),
    ],
)
def test_wrong_settings_are_refused(tmp_path, run, monkeypatch, module, setting, message):
    monkeypatch.setenv("SCRAPY_SETTINGS_MODULE", module)
    assert message in run(tmp_path, "report", "-s", setting, status=2)


def test_the_data_folder_may_start_with_a_tilde(crawl, tmp_path, run, monkeypatch):
    monkeypatch.setenv("HOME", str(crawl.data.parent))
    assert ": indexed" in run(tmp_path, "why", crawl.docs, "-s", "DATA_DIR=~/data")


def test_why_names_the_source_and_the_rule(crawl, run, tmp_path, monkeypatch):
    config = tmp_path / "edited.toml"
    rules = "deny = ['/sub/', 'orphan']"
    config.write_text(f'[[source]]\nname = "guide"\nseeds = ["{crawl.docs}"]\n{rules}\n')
    data = shutil.copytree(crawl.data, tmp_path / "data")
    monkeypatch.setenv("FRESHDEX_CONFIG", str(config))
    for path, verdict, rule in [
        ("sub/", "excluded", "deny=/sub/ (source guide)"),
        ("orphan.html", "out of scope", "deny=orphan (source guide)"),
    ]:
        told = json.loads(run(data, "why", crawl.docs + path, "--json"))
        assert (told["verdict"], told["source"]) == (verdict, "guide")
        assert rule in told["reason"]
