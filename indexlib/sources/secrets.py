"""Reads `${NAME}` from the environment, at the last moment and only where a secret is needed."""

import os
import re

from msgspec.structs import replace

from indexlib.errors import UsageError
from indexlib.sources.model import Config, Source

VARIABLE = re.compile(r"\$\{(\w+)\}")
NOT_KEPT = "${SECRET_NOT_KEPT}"  # stands for a literal secret in the last good configuration

# Variables alone, perhaps after a user's or a cookie's name, or a scheme such as `Bearer`.
_NO_LITERAL_SECRET = re.compile(r"(?:(?:[\w.@-]+[ :=])?\$\{\w+\}[:; ]*)*")


def reveal(secret: str) -> str:
    """The text with its variables' values. Never write or log the result."""
    return VARIABLE.sub(_value, secret)


def without_secrets(config: Config) -> Config:
    """The configuration as it may be stored. A key with a literal secret is left out."""
    keys = tuple(key for key in config.keys if VARIABLE.fullmatch(key.secret))
    return replace(config, sources=tuple(map(_source_without_secrets, config.sources)), keys=keys)


def _source_without_secrets(source: Source) -> Source:
    if login := source.login:
        fields = {name: _storable(value) for name, value in login.fields.items()}
        source = replace(source, login=replace(login, fields=fields))
    if given := source.credentials:
        stored = replace(
            given,
            basic=given.basic and _storable(given.basic),
            headers={name: _storable(value) for name, value in given.headers.items()},
            cookie=given.cookie and _storable(given.cookie),
        )
        source = replace(source, credentials=stored)
    return source


def _storable(secret: str) -> str:
    return secret if _NO_LITERAL_SECRET.fullmatch(secret) else NOT_KEPT


def _value(variable: re.Match[str]) -> str:
    if variable[0] == NOT_KEPT:
        raise UsageError(
            "its secret was only in freshdex.toml, which is missing or has a mistake. "
            "Write the secret there again."
        )
    if not (value := os.environ.get(variable[1])):
        raise UsageError(f"the environment variable {variable[1]} is not set. Set it, and restart.")
    return value
