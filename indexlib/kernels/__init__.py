"""The C++ inner loops. `_native.pyi` describes what Python can call."""

from indexlib.errors import DamagedError


def damaged(name: str, problem: str = "it fails its checksum") -> DamagedError:
    """The error for a damaged index file. The kernels raise it too."""
    remedy = "Run `freshdex build --full` to make it again."
    return DamagedError(f"the index file {name} is damaged: {problem}. {remedy}")
