"""Two small sites, one with hostile pages, crawled once and served to all of these tests."""

import html
import random
import shutil
from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from tests.support.serving import (
    FULL_SPEED,
    add_documents,
    freshdex,
    html_page,
    links_to,
    running,
    static_site,
)

HOSTILE = "</title></a>\"'><script>window.hacked=1</script><img src=x onerror=window.hacked=1>"
WORDS = (
    "meadow river valley forest morning winter feather nest branch cliff harbour island autumn "
    "thermal hedge orchard marsh estuary moor heath pasture ridge canyon lagoon tundra prairie"
)


def prose(seed):
    words = random.Random(seed).choices(WORDS.split(), k=60)
    return f"<p>The kite is seen over the {' '.join(words)}.</p>"


def with_front_page(pages, title, description):
    head = f'<meta name="description" content="{html.escape(description)}">'
    return pages | {"index.html": html_page(title, f"<p>{title}</p>{links_to(pages)}", head)}


def bird_pages():
    pages = {f"{n}.html": html_page(f"Sighting {n}", prose(n)) for n in range(24)}
    hostile = html.escape(HOSTILE)
    pages["hostile.html"] = html_page(f"Trickster {hostile}", f"<p>A trickster {hostile} ends.</p>")
    pages["light.html"] = html_page("Lighthouses", "<p>🦅 Gulls circle the lighthouses.</p>")
    pages["de.html"] = html_page(
        "Der Milan",
        "<p>Der Rotmilan, auf Englisch kite, ist ein Greifvogel und wird über den Feldern "
        "gesehen, wo er nach Nahrung für seine Jungen sucht.</p>",
        lang="de",
    )
    return with_front_page(pages, "Bird atlas", "Raptors of the crèmerie coast")


def shop_pages():
    pages = {f"{n}.html": html_page(f"Model {n}", prose(100 + n)) for n in range(4)}
    pages["prices.txt"] = "Prices\n\nA box kite costs twelve coins."
    return with_front_page(pages, "String and sail", f"Toys for windy days {HOSTILE}")


@pytest.fixture(scope="session")
def world(tmp_path_factory):
    root = tmp_path_factory.mktemp("world")
    data = root / "data"
    with ExitStack() as stack:
        birds = stack.enter_context(static_site(root / "birds", bird_pages()))
        shop = stack.enter_context(static_site(root / "shop", shop_pages()))
        (root / "seeds.txt").write_text(f"{birds} Nature\n{shop} Toys & games\n")
        freshdex("crawl", root / "seeds.txt", "--data", data, *FULL_SPEED)
        rows = [
            {"id": "javascript:window.hacked=1", "title": "Impostor", "text": "an impostor"},
            {"id": "far", "url": "ftp://files.test/a", "title": "Archive", "text": "an impostor"},
        ]
        add_documents(data, rows)
        shutil.copytree(data, root / "pristine")
        yield SimpleNamespace(
            data=data,
            pristine=root / "pristine",
            hostile=HOSTILE,
            birds=birds,
            shop=shop,
            birds_site=birds.split("/")[2],
            shop_site=shop.split("/")[2],
        )


@pytest.fixture(scope="session")
def server(world):
    with running("serve", "--data", world.data, "--deadline", "60") as server:
        yield server


@pytest.fixture
def own_data(world, tmp_path):
    """A copy of the data folder, for a test that changes it."""
    return shutil.copytree(world.pristine, tmp_path / "data")
