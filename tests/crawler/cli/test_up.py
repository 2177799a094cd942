import signal
import socket
import subprocess
import sys
from contextlib import ExitStack, suppress

import psutil
import pytest

from crawler.cli import manual
from indexlib import build, read_corpus
from indexlib.maintenance.demo import DEMO_FOLDER, MANUAL_PATH
from indexlib.sources.file import load_config
from tests.support.corpora import add, page
from tests.support.serving import (
    FULL_SPEED,
    add_documents,
    eventually,
    fetch,
    freshdex,
    html_page,
    links_to,
    running,
    static_site,
)


def numbered_site(pages):
    files = {
        f"{n}.html": html_page(f"Page {n}", f"<p>Entry w{n}x of many.</p>") for n in range(pages)
    }
    return files | {"index.html": html_page("Almanac", f"<p>An almanac.</p>{links_to(files)}")}


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def source(name, seed, more=""):
    return f'[[source]]\nname = "{name}"\nseeds = ["{seed}"]\ndelay = 0\n{more}\n'


def write_config(data, text):
    (data / "draft").write_text(text)
    (data / "draft").replace(data / "freshdex.toml")


def crawl_of(server):
    for child in psutil.Process(server.process.pid).children():
        with suppress(psutil.Error):
            if "scrapy" in child.cmdline():
                return child
    return None


def test_the_manual_comes_first_and_gives_way_to_real_sites(tmp_path):
    with ExitStack() as stack:
        with suppress(OSError):  # Then it is busy already.
            stack.enter_context(socket.create_server(("127.0.0.1", 8000)))
        server = stack.enter_context(running("up", port=None, cwd=tmp_path))
        assert not server.url.endswith(":8000")
        ready = server.wait_for_line("Ready")
        assert f"{len(list(manual.FOLDER.glob('*.md'))) + 1} pages" in ready
        serving = server.url + MANUAL_PATH + "serving"
        assert serving in server.found('"reverse proxy"')
        assert 'id="limits"' in fetch(serving).text
        assert [path.name for path in (tmp_path / "data").iterdir()] == [DEMO_FOLDER]

        site = stack.enter_context(static_site(tmp_path / "site", numbered_site(2)))
        write_config(tmp_path / "data", source("almanac", site))
        assert "3 pages" in server.wait_for_line("Ready")
        assert server.found("proxy OR almanac") == [site]
    assert len(read_corpus(tmp_path / "data")) == 3


def test_a_folder_of_imported_pages_is_served_without_the_manual(tmp_path):
    add_documents(tmp_path, [{"id": "b", "text": "other"}, {"id": "a", "text": "own"}])
    with running("up", "--data", tmp_path) as server:
        assert "2 pages" in server.wait_for_line("Ready")
        assert server.found("own") == ["a"]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_pages_are_searchable_mid_crawl_and_no_child_is_left(tmp_path, stop):
    with (
        static_site(tmp_path / "site", numbered_site(400)) as site,
        running("up", site, "-s", "DOWNLOAD_DELAY=0.3", cwd=tmp_path) as server,
    ):
        eventually(lambda: server.found("almanac"))
        assert not server.found("w399x")
        children = psutil.Process(server.process.pid).children(recursive=True)
        assert children
        server.process.send_signal(stop)
        server.process.wait(60)
        if stop == signal.SIGKILL:
            eventually(lambda: all(map(has_ended, children)))
        else:
            assert server.process.returncode == 0 and all(map(has_ended, children))


def test_it_follows_sites_and_edits_and_outlives_its_children(tmp_path):
    (data := tmp_path / "data").mkdir()
    words = ["--data", data, "--workers", 2, "-s", "REVISIT_BUDGET=400000"]
    with ExitStack() as stack:
        site = stack.enter_context(static_site(tmp_path / "site", numbered_site(2)))
        closed = stack.enter_context(socket.socket())
        closed.bind(("127.0.0.1", 0))
        down = source("down", f"http://127.0.0.1:{closed.getsockname()[1]}/")
        write_config(data, down + source("almanac", site))
        server = stack.enter_context(running("up", *words))
        assert "3 pages" in server.wait_for_line("Ready")
        assert server.get("/healthz").json["status"] == "ok"

        write_config(data, down + source("almanac", site, "deny = ['1.html']"))
        eventually(lambda: not server.found("w1x"))

        # The new crawl and the builds start while the file has a mistake.
        write_config(data, down + source("almanac", site, "depth = 'deep'"))
        eventually(lambda: "freshdex_config_valid 0" in server.get("/metrics").text)
        crawl_of(server).kill()
        health = eventually(lambda: (reply := server.get("/healthz")).status == 503 and reply)
        assert health.json["error"] == "The crawl has stopped: it was killed."
        (tmp_path / "site" / "0.html").write_text(html_page("News", "<p>A comet was seen.</p>"))
        assert eventually(lambda: server.found("comet")) == [site + "0.html"]
        assert not server.found("w1x")
        eventually(lambda: server.get("/healthz").status == 200)
        assert 'freshdex_task_failures_total{task="crawl"} 1' in server.get("/metrics").text
        assert server.errors.count("line 10") == 1, server.errors

        # No build can take the lock.
        (data / ".index.lock").unlink()
        (data / ".index.lock").mkdir()
        write_config(data, down + source("almanac", site))
        eventually(lambda: 'task_healthy{task="build"} 0' in server.get("/metrics").text)
        assert server.found("comet")
        (data / ".index.lock").rmdir()
        eventually(lambda: server.found("w1x") and server.get("/healthz").status == 200)
    assert server.process.returncode == 0


def test_urls_are_crawled_once_and_a_later_crawl_keeps_the_edits(tmp_path):
    with (
        static_site(tmp_path / "site", numbered_site(2)) as site,
        running("up", site, "-a", "deny=1.html", *FULL_SPEED, cwd=tmp_path) as server,
    ):
        assert "2 pages" in server.wait_for_line("Ready")
        assert crawl_of(server) is None
        name = load_config(tmp_path / "data").sources[0].name
        write_config(tmp_path / "data", source(name, site))
        eventually(lambda: server.found("w1x"))


def test_an_earlier_crawls_pages_wait_until_it_is_known_which_are_private(tmp_path):
    with static_site(tmp_path / "site", numbered_site(1)) as site:
        add(tmp_path / "data", page(site, "salary", depth=0))
        build(tmp_path / "data")
        with running("up", site.replace("://", "://ann:secret@"), cwd=tmp_path) as server:
            assert server.found("salary") == []
            assert not load_config(tmp_path / "data").sources[0].groups


def test_with_nothing_to_serve_it_ends_and_says_why(tmp_path):
    said = freshdex("up", "missing.txt", "--port", 0, status=2, cwd=tmp_path).stderr
    assert "missing.txt" in said
    (tmp_path / "wrong.toml").write_text("\nsorce = 1")
    said = freshdex("up", "--config", "wrong.toml", "--port", 0, status=2, cwd=tmp_path).stderr
    assert "line 2" in said
    with static_site(tmp_path / "site", {"robots.txt": "User-agent: *\nDisallow: /"}) as site:
        said = freshdex("up", site, "--port", 0, *FULL_SPEED, status=1, cwd=tmp_path).stderr
    assert "robots.txt" in said and "nothing to serve" in said


def test_the_command_itself_imports_nothing_heavy():
    program = (
        "import sys, indexlib.cli; before = set(sys.modules); import crawler.cli; "
        "print(sorted(set(sys.modules) - before))"
    )
    imported = subprocess.check_output([sys.executable, "-c", program], text=True)
    assert imported.strip() == "['crawler', 'crawler.cli']"


def test_the_metrics_count_a_failing_login(tmp_path):
    with static_site(tmp_path / "site", numbered_site(1)) as site:
        login = f'login = {{ url = "{site}", fields = {{ password = "no such form" }} }}'
        write_config(tmp_path, source("wiki", site, login))
        with running("up", "--data", tmp_path) as server:
            eventually(lambda: "freshdex_crawl_outages 1" in server.get("/metrics").text)
