"""The README's steps and the ranking page's weights, held to the product."""

import os
import re
import subprocess
import sys
from pathlib import Path

import indexlib
from tests.support.serving import PATIENCE
from tests.support.web import Site, page

ROOT = Path(__file__).parents[1]


def test_the_steps_of_the_readme_work(tmp_path, monkeypatch, capsys):
    steps = (ROOT / "README.md").read_text().partition("## Step by step")[2]
    shell, python = re.findall(r"```\w+\n(.*?)```", steps, re.DOTALL)[:2]
    pages = {
        "/": page("How to create index files", "/unique"),
        "/unique": page("create index unique"),
    }
    environment = os.environ | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "FRESHDEX_DATA": str(tmp_path / "data"),
    }
    with Site(pages) as site:
        # `serve` never ends; the server's own tests run it.
        script = re.sub(r".*indexlib serve.*", "", shell).replace(
            "https://docs.example.org/", site.url()
        )
        done = subprocess.run(
            ["sh", "-ec", script],
            cwd=ROOT,
            env=environment,
            capture_output=True,
            text=True,
            timeout=PATIENCE,
        )
    assert done.returncode == 0, done.stderr
    assert "1. How to create index files" in done.stdout
    assert "1 result" in done.stdout
    monkeypatch.chdir(tmp_path)
    exec(python)
    assert "/unique" in capsys.readouterr().out


def test_the_ranking_page_has_every_weight_and_its_default():
    rows = re.findall(r"^\| (`.*?`) \| ([\d.]+) \|", (ROOT / "docs/ranking.md").read_text(), re.M)
    documented = {name: float(value) for names, value in rows for name in re.findall(r"\w+", names)}
    assert documented == indexlib.Weights()._asdict()
