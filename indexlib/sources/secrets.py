"""Reads `${NAME}` from the environment, at the last moment and only where a secret is needed."""

import os
import re

from indexlib.errors import UsageError

VARIABLE = re.compile(r"\$\{(\w+)\}")


def reveal(secret: str) -> str:
    """The text with its variables' values. Never write or log the result."""
    return VARIABLE.sub(_value, secret)


def _value(variable: re.Match[str]) -> str:
    if not (value := os.environ.get(variable[1])):
        raise UsageError(f"the environment variable {variable[1]} is not set. Set it, and restart.")
    return value
