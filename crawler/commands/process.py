"""Tunes garbage collection and malloc for a process that crawls."""

import atexit
import gc

from indexlib.indexing.process import share_one_heap, tune_malloc


def prepare_for_crawl() -> None:
    """Call it once the imports are done."""
    gc.freeze()
    atexit.register(gc.freeze)  # which spares the last collection
    # Each chunk of the corpus reuses the last one's memory. By default that is given back to the
    # system, and then faulted in and zeroed again.
    share_one_heap()
    tune_malloc(arena_max=1, mmap_threshold=32 << 20, trim_threshold=128 << 20)
