"""Tunes garbage collection and malloc for a process that crawls."""

import atexit
import ctypes
import gc
import sys

import pyarrow as pa

# From glibc's malloc.h.
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8


def prepare_for_crawl() -> None:
    """Call it once the imports are done."""
    gc.freeze()
    atexit.register(gc.freeze)  # which spares the last collection
    # Each chunk of the corpus reuses the last one's memory. By default that is given back to the
    # system, and then faulted in and zeroed again.
    pa.set_memory_pool(pa.system_memory_pool())
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(_M_ARENA_MAX, 1)
        mallopt(_M_MMAP_THRESHOLD, 32 << 20)
        mallopt(_M_TRIM_THRESHOLD, 128 << 20)
