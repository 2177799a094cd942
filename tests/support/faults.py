"""Fails the first file operation, then the second, and so on, through the store's `disk`.

In this process:

    for fault in each_fault():
        with fault:           # swallows the failure that it injects
            do_the_work()
        ...                   # fault.completed says whether the work returned

In a child process, such as a crawl:

    for fault in each_fault():
        finished = fault.run(["scrapy", "crawl", "web", ...], cwd=..., env=...)
"""

import errno
import itertools
import os
import runpy
import shutil
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

from indexlib.storage import local

# A crash loses the contents that weren't synced, and changes to folders that weren't; a torn
# crash loses only the contents, since a file system may save a rename before the data.
KINDS = ("disk full", "io error", "crash", "torn crash")
CRASHED = 137


class Crash(BaseException):
    """The machine is gone: nothing that the process does from here on reaches the disk."""


class Fault(local.Disk):
    def __init__(self, kind, at, exits=False):
        self.kind, self.at = kind, at
        self.fired = self.completed = False
        self._exits = exits
        self._on_fire = lambda: None
        self._operations = 0
        self._unsynced_files = set()
        self._undo = []  # (folder, function) for each change that its folder's sync would keep
        self._lock = threading.RLock()

    def __repr__(self):
        return f"{self.kind} at operation {self.at}"

    def __enter__(self):
        self._real, local.disk = local.disk, self
        return self

    def __exit__(self, kind, error, _):
        local.disk = self._real
        self.completed = error is None
        if self.completed and not self.fired:
            self._lose_unsynced()  # what the work acknowledged must survive a power cut
        return self.fired and isinstance(error, Crash | local.StorageError)

    def run(self, module_and_arguments, **options):
        """Run `python -m MODULE ...` under this fault. A crash exits with CRASHED."""
        with tempfile.TemporaryDirectory() as folder:
            marker = Path(folder, "fired")
            command = [sys.executable, "-P", __file__, self.kind, str(self.at), str(marker)]
            options = {"capture_output": True, "text": True, "timeout": 120} | options
            finished = subprocess.run([*command, *map(str, module_and_arguments)], **options)
            self.fired, self.completed = marker.exists(), finished.returncode == 0
        return finished

    def write(self, path, parts):
        content = b"".join(parts)
        with self._lock:
            self._refuse_after_crash()
            self._changing(path)
            self._unsynced_files.add(path)
            super().write(path, [content[: len(content) // 2]])
            self._count()
            super().write(path, [content])

    def sync(self, path):
        with self._lock:
            self._count()
            self._unsynced_files.discard(path)
            self._undo = [(folder, undo) for folder, undo in self._undo if folder != path]

    def make_folder(self, path):
        with self._lock:
            self._count()
            if not path.exists():
                super().make_folder(path)
                self._undo.append((path.parent, lambda: shutil.rmtree(path)))

    def rename(self, source, target):
        with self._lock:
            self._count()
            self._changing(target)
            super().rename(source, target)
            if source in self._unsynced_files:
                self._unsynced_files.add(target)

    def delete(self, path):
        with self._lock:
            self._count()
            self._changing(path)
            super().delete(path)

    def _changing(self, path):
        before = path.read_bytes() if path.exists() else None

        def undo():
            path.unlink(missing_ok=True)
            if before is not None:
                path.write_bytes(before)

        self._undo.append((path.parent, undo))

    def _refuse_after_crash(self):
        if self.fired and "crash" in self.kind:
            raise Crash

    def _count(self):
        self._refuse_after_crash()
        self._operations += 1
        if self._operations == self.at:
            self.fired = True
            self._on_fire()
            if "crash" in self.kind:
                self._lose_unsynced()
                if self._exits:
                    os._exit(CRASHED)
                raise Crash
        # A full disk stays full; an I/O error happens once.
        if self.fired and self.kind == "disk full":
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        if self._operations == self.at:
            raise OSError(errno.EIO, os.strerror(errno.EIO))

    def _lose_unsynced(self):
        for path in self._unsynced_files:
            if path.exists():
                os.truncate(path, path.stat().st_size // 3)
        if self.kind != "torn crash":
            for _, undo in reversed(self._undo):
                undo()


def each_fault(kinds=KINDS, step=1):
    """For each kind, a fault at every `step`th operation, until the work ends before it."""
    for kind in kinds:
        for at in itertools.count(1, step):
            yield (fault := Fault(kind, at))
            if not fault.fired:
                assert at > 1, "the work made no file operation"
                break


def faults_in_turn():
    """One fault at every operation, the kinds taking turns. FRESHDEX_TEST_ALL_FAULTS=1 tries
    every kind at every operation, which takes four times as long."""
    if os.environ.get("FRESHDEX_TEST_ALL_FAULTS"):
        yield from each_fault()
        return
    for at in itertools.count(1):
        # Writing a file takes four operations, so a plain cycle would pair each with one kind.
        yield (fault := Fault(KINDS[(at + at // 4) % 4], at))
        if not fault.fired:
            return


if __name__ == "__main__":
    _, kind, at, marker, *sys.argv = sys.argv
    local.disk = Fault(kind, int(at), exits=True)
    local.disk._on_fire = Path(marker).touch
    runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
