"""Records this release: `python -m tests.compatibility.record`.

It writes two data folders, what they answer, and the public interface, into
releases/VERSION/. Once a version is released, its folder is never changed.
"""

import json
import shutil
import tempfile
import tomllib
from pathlib import Path

from tests.compatibility import birds, company
from tests.compatibility.birds import HOME
from tests.compatibility.facts import QUESTIONS, RELEASES_FOLDER, ask, copy_of
from tests.compatibility.interface import ROOT, interface
from tests.support.serving import running


def make_data(data, scratch):
    (scratch / "seeds.txt").write_text(f"{HOME} Nature\n")
    with birds.serving(birds.AT_FIRST) as site:
        birds.crawl(data, site, "-a", f"seeds={scratch / 'seeds.txt'}")
    ask(data, "build")

    with running("serve", "--data", data) as server:
        assert HOME + "kite" in server.found("kite")
        for client in ("192.0.2.1", "192.0.2.2"):  # One client alone makes nothing popular.
            headers = {"X-Forwarded-For": client}
            assert (
                server.post("/api/click", headers=headers, q="kite", id=HOME + "kite").status == 204
            )

    with birds.serving(birds.LATER) as site:
        birds.crawl(data, site, "-a", "mode=refresh")
        # Stopped early, so that URLs are left in the queue.
        slowly = ["-s", "DOWNLOAD_DELAY=3", "-s", "CLOSESPIDER_ITEMCOUNT=1"]
        birds.crawl(data, site, "-a", f"seeds={HOME}lakes/", *slowly)
    note = {"id": "note-1", "title": "Field note", "text": "We ringed a dipper by the weir."}
    (scratch / "notes.jsonl").write_text(json.dumps(note))
    ask(data, "import", scratch / "notes.jsonl")
    ask(data, "remove", HOME + "secret")
    ask(data, "remove", HOME + "nests/", "--prefix")
    ask(data, "build")
    assert ask(data, "report")["frontier"]["queued"]
    assert any(data.glob("index/files/*.popularity"))


def record(release, scratch):
    made = scratch / "release"
    (made / "data").mkdir(parents=True)
    make_data(made / "data", scratch)
    data = copy_of(made, scratch)
    answers = {name: question(data) for name, question in QUESTIONS.items()}
    (made / "answers.json").write_text(json.dumps(answers, indent=1) + "\n")
    (made / "interface.txt").write_text("".join(f"{line}\n" for line in sorted(interface(data))))
    company.make(made / "company", scratch)
    said = company.answers(shutil.copytree(made / "company", scratch / "company"))
    (made / "company.json").write_text(json.dumps(said, indent=1) + "\n")
    shutil.rmtree(release, ignore_errors=True)
    shutil.copytree(made, release, ignore=shutil.ignore_patterns("*lock"))


if __name__ == "__main__":
    version = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["version"]
    with tempfile.TemporaryDirectory() as folder:
        record(RELEASES_FOLDER / version, Path(folder))
    print(f"Recorded {RELEASES_FOLDER / version}")
