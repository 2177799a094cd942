"""Pages per CPU second on the Sites set, beside a stock Scrapy CrawlSpider. Whole processes."""

import argparse
import compileall
import json
import os
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path
from statistics import mean

from benchmarks.corpora import SITES, served, site_root
from benchmarks.measuring import Usage, print_table, run_python
from indexlib.takedowns.visible import read_corpus

FULL_SPEED = {"DOWNLOAD_DELAY": 0, "AUTOTHROTTLE_ENABLED": 0}


def run_crawl(data: Path, seeds: list[str], **settings: object) -> Usage:
    os.environ["SCRAPY_SETTINGS_MODULE"] = "crawler.settings"
    seed_file = data.with_suffix(".txt")
    seed_file.write_text("\n".join(seeds))
    quiet = {"DATA_DIR": data, "CRAWL_SUMMARY": 0, "CRAWL_PROGRESS": 0}
    flags = [f"-s{name}={value}" for name, value in (quiet | settings).items()]
    return run_python("-m", "scrapy", "crawl", "web", "-a", f"seeds={seed_file}", *flags)


def stored_urls(data: Path) -> set[str]:
    return set(read_corpus(data, ["url"])["url"].to_pylist())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3, help="of each, in turn; the mean is shown")
    runs = parser.parse_args().runs
    for package in ("crawler", "pipelines", "indexlib"):  # as installing did for the peer
        compileall.compile_dir(Path(__file__).parents[1] / package, quiet=1)
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        seeds = [stack.enter_context(served(site_root(package))) for package in SITES]
        ours_by_run, theirs_by_run = [], []
        for run in range(runs):
            # Ours is short, so it goes before and after, to meet the machine as the peer does.
            ours_by_run.append(run_crawl(folder / f"before{run}", seeds, **FULL_SPEED))
            (folder / "peer.jsonl").unlink(missing_ok=True)
            peer = "benchmarks.peers.scrapy_peer"
            theirs_by_run.append(run_python("-m", peer, folder / "peer.jsonl", *seeds))
            ours_by_run.append(run_crawl(folder / f"after{run}", seeds, **FULL_SPEED))
        our_urls = stored_urls(folder / "before0")
        with (folder / "peer.jsonl").open() as lines:
            their_urls = {json.loads(line)["url"].partition("#")[0] for line in lines}
    if missed := their_urls - our_urls:
        sys.exit(f"Freshdex missed {len(missed)} pages, such as {min(missed)}")
    ours, theirs = (
        Usage(*map(mean, zip(*each, strict=True))) for each in (ours_by_run, theirs_by_run)
    )
    peer_rate = len(their_urls) / theirs.cpu_seconds
    rows = [
        (name, len(urls), *usage, rate := len(urls) / usage.cpu_seconds, rate / peer_rate)
        for name, urls, usage in [("Freshdex", our_urls, ours), ("Scrapy", their_urls, theirs)]
    ]
    header = ["Crawler", "Pages", "Wall s", "CPU s", "Peak MB", "Pages per CPU s", "× Scrapy"]
    print_table("Crawl of the Sites set", header, rows)


if __name__ == "__main__":
    main()
