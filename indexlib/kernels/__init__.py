"""The C++ inner loops. They release the GIL; `_native.pyi` says what each does."""

from indexlib.errors import DamagedError


def damaged(name: str, problem: str = "it fails its checksum") -> DamagedError:
    """The error for an index file that can't be trusted. The kernels raise it too."""
    remedy = "Run `freshdex build --full` to make it again."
    return DamagedError(f"the index file {name} is damaged: {problem}. {remedy}")
