"""The made-up site in the releases' data folders. Add to it, but change nothing that is here.

It is served on loopback as a proxy, so that its URLs are the same whichever port is free.
"""

import os
import subprocess
import sys
import zlib

from tests.support.serving import FULL_SPEED, PATIENCE
from tests.support.web import Answer, Site, redirect, status

HOME = "http://birds.localhost/"
LAKES = [f"lakes/{name}" for name in ("coot", "grebe", "loon", "smew", "swan", "teal")]

# The fetch log names the worker after its machine.
_SCRAPY = (
    "import socket; socket.gethostname = lambda: 'worker'; "
    "from scrapy.cmdline import execute; execute()"
)


def _page(title, text, *links, head=""):
    anchors = " ".join(f'<a href="/{link}">{link.rpartition("/")[2]}</a>' for link in links)
    return f"<!doctype html><title>{title}</title>{head}<h1>{title}</h1><p>{text}<p>{anchors}"


_HERON = _page("Grey heron", "A heron stands still in the shallows and waits for a fish.")

AT_FIRST = {
    "robots.txt": "User-agent: *\nDisallow: /private\n",
    "": _page(
        "Birds",
        "A guide to the birds of the valley.",
        *("kite", "heron", "heron-copy", "owl", "dodo", "milan", "red-kite", "list"),
        *("nests/eagle", "secret", "private", "missing"),
    ),
    "kite": _page("Red kite", "A red kite circles above the valley.", "heron"),
    "heron": _HERON,
    "heron-copy": _HERON,
    "owl": _page("Barn owl", "The owl hunts voles at dusk.", "kite"),
    "dodo": _page("Dodo", "The dodo could not fly, and lived on an island."),
    "milan": _page("Milan royal", "Le milan plane au-dessus de la forêt et cherche sa proie."),
    "red-kite": redirect("/kite", 301),
    "list": _page("List", "Unlisted.", "kite", head='<meta name="robots" content="noindex">'),
    "nests/eagle": _page("Eagle's nest", "The eyrie is on the north cliff of the valley."),
    "secret": _page("Secret", "The hoopoe roosts behind the mill in the valley."),
}

LATER = AT_FIRST | {
    "owl": _page("Barn owl", "The owl hunts shrews by moonlight.", "kite"),
    "dodo": status(410),
    "lakes/": _page("Lakes", "Those that live on the water.", *LAKES),
    **{path: _page(path, f"Waterfowl: the {path[6:]} swims.") for path in LAKES},
}


def serving(pages):
    def answer(asked):
        found = pages.get(asked.path.removeprefix(HOME), status(404))
        if not isinstance(found, str):
            return found
        etag = f'"{zlib.crc32(found.encode())}"'
        if asked.headers["If-None-Match"] == etag:
            return Answer(status=304)
        return Answer(found, headers={"ETag": etag})

    return Site(otherwise=answer)


def crawl(data, site, *options):
    environment = {k: v for k, v in os.environ.items() if not k.lower().endswith("_proxy")}
    environment |= {"http_proxy": site.origin, "SCRAPY_SETTINGS_MODULE": "crawler.settings"}
    command = [sys.executable, "-c", _SCRAPY, "crawl", "web", "-s", f"DATA_DIR={data}", *FULL_SPEED]
    subprocess.run([*command, *options], env=environment, check=True, timeout=PATIENCE)
