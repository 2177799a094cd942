"""Finds and loads `freshdex.toml`."""

import os
import re
import tomllib
from pathlib import Path
from typing import Any

import msgspec

from indexlib.errors import InputError, UsageError
from indexlib.sources.model import Config
from indexlib.textfiles import read_text
from indexlib.urls import typed_url

CONFIG_VARIABLE = "FRESHDEX_CONFIG"

_DURATION = re.compile(r"(\d+(?:\.\d+)?) ?([smhd])")
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400}
_TABLES = {"source": "sources", "key": "keys"}


class ConfigError(UsageError):
    """The file has a mistake. The message names it."""


def config_path(data: str | os.PathLike[str]) -> Path:
    return Path(os.environ.get(CONFIG_VARIABLE) or Path(data, "freshdex.toml")).expanduser()


def load_config(data: str | os.PathLike[str]) -> Config:
    """The data folder's configuration. It has no sources if the file is missing or empty."""
    path = config_path(data)
    return parse_config(read_config_text(path), path)


def read_config_text(path: Path) -> str:
    """The file's text, which is empty if it is missing."""
    try:
        return read_text(path) if path.exists() else ""
    except (InputError, OSError) as error:
        raise ConfigError(str(error)) from None


def parse_config(text: str, path: Path) -> Config:
    try:
        tables = tomllib.loads(text)
        defaults = tables.pop("defaults", {})
        tables["source"] = [_loaded(defaults | each, path) for each in tables.get("source", ())]
        return msgspec.convert(
            {_TABLES.get(name, name): each for name, each in tables.items()}, Config
        )
    except (tomllib.TOMLDecodeError, msgspec.ValidationError) as error:
        raise ConfigError(f"{path}: {error}") from None


def _loaded(source: dict[str, Any], path: Path) -> dict[str, Any]:
    if duration := _DURATION.fullmatch(str(source.get("revisit"))):
        source["revisit"] = float(duration[1]) * _SECONDS[duration[2]]
    source["seeds"] = [_seed_url(seed, path) for seed in source.get("seeds", ())]
    return source


def _seed_url(seed: str, path: Path) -> str | None:
    if seed.startswith(("/", ".", "~")):
        seed = (path.parent / Path(seed).expanduser()).resolve().as_uri() + "/"
    return typed_url(seed)
