"""What the notebooks share: an offline crawl of Freshdex's own manual, and a look for the plots."""

import atexit
import shutil
import subprocess
import sysconfig
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import matplotlib.pyplot as plt

_FRESHDEX = str(Path(sysconfig.get_path("scripts"), "freshdex"))

plt.rcParams["figure.figsize"] = (10, 3.8)
plt.rcParams["figure.constrained_layout.use"] = True
plt.rcParams["axes.spines.top"] = plt.rcParams["axes.spines.right"] = False
plt.rcParams["axes.titlelocation"] = "left"
plt.rcParams["legend.frameon"] = False


def freshdex(*words: object) -> str:
    """Run a command, and give what it printed."""
    return subprocess.check_output([_FRESHDEX, *map(str, words)], text=True)


def new_folder() -> str:
    """It is deleted when the kernel ends."""
    folder = tempfile.mkdtemp(prefix="freshdex-demo-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder


@contextmanager
def serving_manual() -> Iterator[tuple[str, str]]:
    """Run `freshdex up` until the manual is indexed; give its data folder and the manual's URL."""
    data = new_folder()
    command = [_FRESHDEX, "up", "--data", data, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as up:
        try:
            assert up.stdout is not None
            ready = next((line for line in up.stdout if line.startswith("Ready")), None)
            if ready is None:
                raise RuntimeError("`freshdex up` ended early. Run it in a terminal to see why.")
            address = next(word for word in ready.split() if word.startswith("http://"))
            yield f"{data}/freshdex-demo", f"{address}freshdex-manual/"
        finally:
            up.terminate()


def crawl_manual() -> str:
    """A data folder with the manual crawled and indexed."""
    with serving_manual() as (data, _):
        return data


def label(url: str) -> str:
    """The last part of a URL's path, for an axis."""
    return urlsplit(url).path.rpartition("/")[2] or "(contents)"
