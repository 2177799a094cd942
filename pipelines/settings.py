"""The typed settings of the pipelines, and how any model of settings is read and checked.

`crawler.config.model` extends the model with the crawler's own settings.
"""

import difflib
import json
import math
from collections.abc import Collection, Mapping
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Self

import msgspec
from msgspec import Meta, field, inspect

from indexlib.corpus.writer import CHUNK_BYTES, CHUNK_SECONDS
from indexlib.errors import UsageError
from indexlib.storage import default_data_folder
from pipelines.convert.options import ConvertOptions
from pipelines.robot_name import product_token

Count = Annotated[int, Meta(ge=0)]
PositiveCount = Annotated[int, Meta(gt=0)]
Number = Annotated[float, Meta(ge=0)]
PositiveNumber = Annotated[float, Meta(gt=0)]

_SWITCH = ("1", "0", "True", "False", "true", "false")


def means(description: str) -> Meta:
    """A setting's meaning. Its row in docs/settings.md starts with the same words."""
    return Meta(description=description)


class PipelineSettings(msgspec.Struct, frozen=True, kw_only=True):
    """Each setting's name, type, bounds, meaning and default."""

    DATA_DIR: Annotated[str, means("The data folder")] = field(default_factory=default_data_folder)
    USER_AGENT: Annotated[str | None, means("Sent with each request")] = (
        "Freshdex/0.1 (self-hosted search engine; obeys robots.txt)"
    )
    ROBOTSTXT_USER_AGENT: Annotated[
        str | None, means("The name looked for in robots.txt and robots meta tags")
    ] = None
    CONTENT_SELECTOR: Annotated[str | None, means("A CSS selector for a page's content")] = None
    BOILERPLATE_SELECTOR: Annotated[
        str | None, means("A CSS selector for more elements to leave out")
    ] = None
    CONVERTERS: Annotated[
        dict[str, str | None], means("Your own converters, by MIME type or .extension")
    ] = {}
    ANALYZERS: Annotated[list[Any], means("Analyzers")] = []
    CONVERT_WORKERS: Annotated[PositiveCount, means("The most processes for binary formats")] = (
        ConvertOptions.workers
    )
    CONVERT_TIMEOUT: Annotated[PositiveNumber, means("Seconds for converting one file")] = (
        ConvertOptions.timeout
    )
    CONVERT_MEMORY_MB: Annotated[PositiveCount, means("The memory of one conversion process")] = (
        ConvertOptions.memory_mb
    )
    CHUNK_MAX_BYTES: Annotated[
        PositiveCount, means("A corpus chunk closes at this size, before compression")
    ] = CHUNK_BYTES
    CHUNK_MAX_SECONDS: Annotated[PositiveNumber, means("A corpus chunk closes at this age")] = (
        CHUNK_SECONDS
    )

    @classmethod
    def read(cls, settings: Mapping[str, Any]) -> Self:
        """Take this model's settings out of Scrapy's. Raises UsageError for a wrong value."""
        given = {name: settings[name] for name in cls.__struct_fields__ if name in settings}
        values = {
            each.name: checked_value(each.name, given[each.name], each.type)
            for each in _fields(cls)
            if each.name in given and (given[each.name] is not None or _is_optional(each.type))
        }
        if values.get("DATA_DIR") == "":
            raise UsageError("DATA_DIR is empty. Name a folder, or leave the setting out.")
        return cls(**values)

    @property
    def data_folder(self) -> Path:
        """Not every shell expands the ~ in `-s DATA_DIR=~/search`."""
        return Path(self.DATA_DIR).expanduser()

    @property
    def robot_name(self) -> str:
        return product_token(
            self.ROBOTSTXT_USER_AGENT or self.USER_AGENT or ConvertOptions.robot_name
        )

    def conversion_options(self) -> ConvertOptions:
        return ConvertOptions(
            robot_name=self.robot_name,
            content_selector=self.CONTENT_SELECTOR or "",
            boilerplate_selector=self.BOILERPLATE_SELECTOR or "",
            converters=self.CONVERTERS,
            timeout=self.CONVERT_TIMEOUT,
            memory_mb=self.CONVERT_MEMORY_MB,
            workers=self.CONVERT_WORKERS,
        )


def checked_value(name: str, value: Any, annotation: Any) -> Any:
    """A setting's value as its type. It may be text from the command line."""
    kind = _kind_of(annotation)
    try:
        parsed = None if value is None else _parsed(value, kind)
        return msgspec.convert(parsed, annotation, strict=False)
    except (msgspec.ValidationError, TypeError, ValueError, OverflowError):
        # A mapping, such as REDIS_PARAMS, may hold a password.
        shown = name if isinstance(kind, inspect.DictType) else f"{name}={value}"
        raise UsageError(f"{shown} isn't valid. {_remedy(name, value, kind)}") from None


def choices_hint(typed: str, choices: Collection[str]) -> str:
    """The remedy for a word that is none of the choices."""
    close = difflib.get_close_matches(typed, choices, 1)
    return f"{f'Did you mean {close[0]}? ' if close else ''}Choose one of: {', '.join(choices)}."


_fields = cache(msgspec.structs.fields)


def _is_optional(annotation: Any) -> bool:
    return inspect.NoneType() in _members(annotation)


def _kind_of(annotation: Any) -> inspect.Type:
    return _members(annotation)[0]


@cache
def _members(annotation: Any) -> tuple[inspect.Type, ...]:
    kind = inspect.type_info(annotation)
    kind = kind.type if isinstance(kind, inspect.Metadata) else kind
    return kind.types if isinstance(kind, inspect.UnionType) else (kind,)


def _parsed(value: Any, kind: inspect.Type) -> Any:
    """Reads text as Scrapy's `getint`, `getlist` and the like do, so that both see one value."""
    is_text = isinstance(value, str)
    match kind:
        case inspect.BoolType() if str(value) not in _SWITCH:
            raise ValueError(value)
        case inspect.IntType() if is_text:
            return int(value)
        case inspect.FloatType() if not math.isfinite(float(value)):
            raise ValueError(value)
        case inspect.FloatType():
            return float(value)
        case inspect.StrType() if isinstance(value, Path | int):
            return str(value)
        case inspect.ListType() if is_text and not value.startswith(("[", "{")):
            return [each.strip() for each in value.split(",") if each.strip()]
        case inspect.ListType():
            return list(json.loads(value) if is_text else value)
        case inspect.DictType():
            return dict(json.loads(value or "{}") if is_text else value)
    return value


def _remedy(name: str, value: Any, kind: inspect.Type) -> str:
    match kind:
        case inspect.BoolType():
            return choices_hint(str(value), _SWITCH)
        case inspect.LiteralType():
            return choices_hint(str(value), list(map(str, kind.values)))
        case inspect.IntType() | inspect.FloatType():
            whole = "whole " if isinstance(kind, inspect.IntType) else ""
            return f"Give a {whole}number{_bounds(kind)}, with no unit."
        case inspect.ListType(item_type=inspect.IntType()):
            return "List numbers, such as 500,503."
        case inspect.ListType():
            return "List the values, separated by commas."
        case inspect.DictType():
            is_text = isinstance(kind.value_type, inspect.UnionType)
            example = '{"key": "package.module.name"}' if is_text else '{"key": 1}'
            return (
                f"{name} must be a JSON object. "
                f"Write it with both kinds of quotes, as in -s {name}='{example}'."
            )
    return "Give text."


def _bounds(kind: inspect.IntType | inspect.FloatType) -> str:
    if kind.le is not None:
        return f" from {kind.ge:g} to {kind.le:g}"
    if kind.gt is not None:
        return f" above {kind.gt:g}"
    return "" if kind.ge is None else f" of {kind.ge:g} or more"
