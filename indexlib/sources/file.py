"""Finds and loads `freshdex.toml`."""

import os
import re
import tomllib
from functools import lru_cache
from pathlib import Path

from indexlib.errors import InputError, UsageError
from indexlib.sources.layout import line_of
from indexlib.sources.model import Config
from indexlib.sources.tables import MistakeError, read_config
from indexlib.textfiles import read_text

CONFIG_VARIABLE = "FRESHDEX_CONFIG"
# Set for the children of `up`, which reports a mistake in the file itself and carries on.
SUPERVISED_VARIABLE = "FRESHDEX_SUPERVISED"
LONGEST_FILE = 64 * 1024 * 1024

_SYNTAX_REMEDIES = [
    ("Unescaped|hex value|Unicode", "a backslash in \"double quotes\". Use 'single quotes'."),
    ("Cannot declare|Cannot mutate", "this table is there twice. Each source is a [[source]]."),
    ("overwrite|Duplicate", "this is given twice. Remove one, or start another [[source]]."),
    ("Unclosed array", "a list lacks a comma or its ], here or on the line before. Add it."),
    ("Unclosed inline", "a { table } lacks a comma or its }. Add it, and keep it on one line."),
    (
        "Illegal|Unterminated|invalid character|Expected \"'",
        "a string isn't closed. Add its quote.",
    ),
    ("Invalid value|Expected newline", 'this value can\'t be read. Put text in quotes: "1d".'),
    ("Expected '='", 'this is no key = "value". Write it so, or start it with # as a comment.'),
    ("Expected ']", "this header isn't closed. Write it as [[source]] or [defaults]."),
    ("initial character", "a { table } must be on one line, with no comma at its end."),
]


class ConfigError(UsageError):
    """The file has a mistake. The message names it, and `mistake` does so without its line."""

    def __init__(self, message: str, mistake: str | None = None) -> None:
        super().__init__(message)
        self.mistake = mistake or message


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


@lru_cache(maxsize=1)  # a command reads the file several times, and it may be long
def parse_config(text: str, path: Path) -> Config:
    """Raises ConfigError for the first mistake."""
    if len(text) > LONGEST_FILE:
        raise ConfigError(f"{path} is longer than {LONGEST_FILE:,} characters. Use fewer seeds.")
    try:
        return read_config(tomllib.loads(text), path.absolute().parent)
    except MistakeError as mistake:
        line, message = line_of(text, mistake.place), str(mistake)
    except tomllib.TOMLDecodeError as error:
        line, message = _syntax_mistake(text, str(error))
    except (RecursionError, ValueError):
        raise ConfigError(f"{path} has a value that is too deep or too long. Remove it.") from None
    raise ConfigError(f"{path}, line {line}: {message}", message)


def _syntax_mistake(text: str, error: str) -> tuple[int, str]:
    """The line and a message. tomllib's own may quote a part of a secret."""
    position = re.search(r"\(at line (\d+), column \d+\)$", error)
    lines = text.rstrip().split("\n")
    line = min(int(position[1]), len(lines)) if position else len(lines)
    if re.search(r"=\s*\[?\s*[“”‘’„]", lines[line - 1]):
        return line, 'this has curly quotes. Write straight ones: "text".'
    if re.search(r"(?:^|=)\s*\xa0|\xa0\s*=", lines[line - 1]):
        return line, "this has a no-break space, as text from a web page may. Type a plain one."
    remedies = (remedy for cause, remedy in _SYNTAX_REMEDIES if re.search(cause, error))
    return line, next(remedies, 'this is not valid TOML. Write [[source]], or key = "value".')
