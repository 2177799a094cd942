import signal
import socket
import subprocess
import sys
from contextlib import ExitStack, suppress

import psutil
import pytest

from crawler.cli import manual
from indexlib.maintenance.demo import DEMO_FOLDER, MANUAL_PATH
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

    with (
        static_site(tmp_path / "site", numbered_site(2)) as site,
        running("up", site, *FULL_SPEED, cwd=tmp_path) as server,
    ):
        assert "3 pages" in server.wait_for_line("Ready")
        assert server.found("proxy OR almanac") == [site]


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


def test_watch_follows_a_change(tmp_path):
    budget = ["-s", "REVISIT_BUDGET=400000"]
    with (
        static_site(tmp_path / "site", numbered_site(1)) as site,
        running("up", site, "--watch", *budget, *FULL_SPEED, cwd=tmp_path) as server,
    ):
        eventually(lambda: server.found("w0x"))
        (tmp_path / "site" / "0.html").write_text(html_page("News", "<p>A comet was seen.</p>"))
        assert eventually(lambda: server.found("comet")) == [site + "0.html"]


def test_with_nothing_to_serve_it_ends_and_says_why(tmp_path):
    said = freshdex("up", "missing.txt", "--port", 0, status=2, cwd=tmp_path).stderr
    assert "missing.txt" in said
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
