"""Tuning for a process that builds: the command's own, or a Dask worker."""

import atexit
import ctypes
import gc
import os
import sys

# From glibc's malloc.h.
_MALLOC_OPTIONS = {"trim_threshold": -1, "mmap_threshold": -3, "mmap_max": -4, "arena_max": -8}


def dedicate_process() -> None:
    """Tune threads, garbage collection and malloc. Does nothing if NumPy is already imported."""
    if "numpy" in sys.modules:
        return
    # A build multiplies no large dense matrices, and BLAS's idle threads spin at first.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Nearly all objects come from imports, and stay. Collecting among them only costs time.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)  # or the last collection would take a tenth of a second
    # A thread that leaves a kernel needs the GIL only briefly, and shouldn't wait 5 ms for it.
    sys.setswitchinterval(0.0002)
    # One heap that never shrinks: each segment reuses the last one's memory, where fresh
    # pages would have to be faulted in and zeroed, for a tenth of the build's time.
    if tune_malloc(arena_max=1, mmap_max=0, trim_threshold=2**31 - 1):
        os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")


def tune_malloc(**options: int) -> bool:
    """Set options of glibc's malloc. False where there is no such allocator."""
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        for name, value in options.items():
            mallopt(_MALLOC_OPTIONS[name], value)
        return True
    return False


def share_one_heap() -> None:
    """Arrow's own allocator keeps what it frees, where NumPy and the kernels can't use it."""
    import pyarrow as pa

    pa.set_memory_pool(pa.system_memory_pool())


def trim_heap() -> None:
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
