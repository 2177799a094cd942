"""Refuses wrong arguments and settings before a crawl starts."""

import difflib
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from msgspec.structs import asdict
from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings, iter_default_settings

from crawler.config import unsupported
from crawler.config.model import CrawlSettings
from indexlib.errors import UsageError
from indexlib.sources.loading import checked_import
from pipelines.settings import Count, Number, checked_value, choices_hint

_DEFAULTS: dict[str, Any] = {
    "CONCURRENT_REQUESTS_PER_IP": 0,
    **dict(iter_default_settings()),
    **asdict(CrawlSettings()),
    **unsupported.PROJECT_VALUES,
}
_LOG_LEVELS = ("DEBUG", "INFO", "WARNING", "ERROR", "CRITICAL")


def checked_settings(settings: BaseSettings, arguments: Collection[str] = ()) -> CrawlSettings:
    """The checks that hold for any spider. `arguments` are the names that `-a` takes."""
    typed = CrawlSettings.read(settings)
    for name in map(str, settings):
        if name not in _DEFAULTS:
            _check_unknown_name(settings, name, arguments)
        elif name not in CrawlSettings.__struct_fields__ and settings.getpriority(name):
            _typed_like_default(name, settings[name])
    _refuse(unsupported.IN_ANY_SPIDER, settings, _DEFAULTS)
    for name in unsupported.COMPONENT_SETTINGS:
        for path, order in settings.getdict(name).items():
            if order is not None:
                checked_import(name, path)
    for handler in filter(None, settings.getdict("DOWNLOAD_HANDLERS").values()):
        checked_import("DOWNLOAD_HANDLERS", handler)
    return typed


def check_web_spider_settings(settings: BaseSettings) -> None:
    _refuse(unsupported.IN_WEB_SPIDER, settings, _DEFAULTS | unsupported.WEB_SPIDER_VALUES)


def checked_choice(name: str, value: str, choices: Collection[str]) -> str:
    if value not in choices:
        raise UsageError(f"{name}={value} isn't valid. {choices_hint(value, choices)}")
    return value


def check_argument_names(arguments: Mapping[str, str], known: Collection[str]) -> None:
    for name in arguments.keys() - known:
        if name.upper() in _DEFAULTS:
            raise UsageError(f"{name} is a setting. Give it as -s {name.upper()}=...")
        raise UsageError(f"There is no argument {name}. {choices_hint(name.lower(), known)}")


def check_mappings(assignments: Iterable[str]) -> None:
    """Check the JSON in `NAME=VALUE` words before Scrapy does, whose refusal names no cause."""
    for name, _, value in (assignment.partition("=") for assignment in assignments):
        if isinstance(_DEFAULTS.get(name), dict):
            checked_value(name, value or "null", dict[Any, Any])


def check_log_level(settings: BaseSettings) -> None:
    """Also puts the level in upper case, as logging needs it."""
    level = settings.get("LOG_LEVEL")
    if isinstance(level, str):
        checked = checked_choice("LOG_LEVEL", level.upper(), _LOG_LEVELS)
        settings.set("LOG_LEVEL", checked, settings.getpriority("LOG_LEVEL") or 0)


def is_from_command_line(settings: BaseSettings, name: str) -> bool:
    return (settings.getpriority(name) or 0) >= SETTINGS_PRIORITIES["cmdline"]


def _check_unknown_name(settings: BaseSettings, name: str, arguments: Collection[str]) -> None:
    """A user's own components may have settings too, so only near misses count as mistyped."""
    if is_from_command_line(settings, name):
        if name.lower() in arguments:
            raise UsageError(f"{name} is an argument. Give it as -a {name.lower()}=...")
        if meant := difflib.get_close_matches(name.upper(), _DEFAULTS, 1, cutoff=0.88):
            raise UsageError(f"There is no setting {name}. Did you mean {meant[0]}?")


def _typed_like_default(name: str, value: Any) -> Any:
    """A setting of Scrapy's that the model leaves out has the type of its default."""
    types: dict[type, Any] = {
        bool: bool,
        int: int if "PRIORITY" in name else Count,
        float: Number,
        list: list[Any],
        dict: dict[Any, Any],
    }
    annotation = types.get(type(_DEFAULTS[name]))
    return value if value is None or annotation is None else checked_value(name, value, annotation)


def _refuse(
    groups: Iterable[unsupported.Unsupported], settings: BaseSettings, values: Mapping[str, Any]
) -> None:
    """Refuse a setting in these groups that the user has set to other than its value here."""
    for group in groups:
        for name in filter(settings.getpriority, group.names.split()):
            is_changed = _typed_like_default(name, settings[name]) != values[name]
            if is_changed and not group.unless(settings):
                raise UsageError(f"{name} can't be changed here. {group.reason}. Leave it out.")
