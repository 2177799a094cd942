"""Refuses mistyped arguments and settings before a crawl starts."""

import difflib
import json
import math
from collections.abc import Collection, Iterable, Mapping

from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings, default_settings

from crawler import settings as our_defaults
from crawler.config.loading import checked_import
from indexlib.errors import UsageError

# Settings whose defaults are kept where they are read, each with a value of its type.
_WITHOUT_DEFAULT: dict[str, object] = {
    **dict.fromkeys(["REVISIT_BUDGET", "REVISIT_MAX_INTERVAL"], 0.0),
    **dict.fromkeys(["CHUNK_MAX_SECONDS", "CONVERT_TIMEOUT"], 0.0),
    **dict.fromkeys(["CHUNK_MAX_BYTES", "CONVERT_MEMORY_MB", "CONVERT_WORKERS"], 0),
    **dict.fromkeys(["CONVERTERS", "ANALYZERS", "CONTENT_SELECTOR", "BOILERPLATE_SELECTOR"]),
    "REDIS_PARAMS": {},
    "REDIS_START_URLS_KEY": None,
    **dict.fromkeys(["SCHEDULER_FLUSH_ON_START", "SCHEDULER_PERSIST"], False),
    "WALK_RANDOM_SEED": 0,
    "CONCURRENT_REQUESTS_PER_IP": 0,
}
_KNOWN = {
    name: value
    for source in (vars(default_settings), vars(our_defaults), _WITHOUT_DEFAULT)
    for name, value in source.items()
    if name.isupper() and not name.startswith("_")
}
_ABOVE_ZERO = ("FRONTIER_LEASE_SECONDS", "AUTOTHROTTLE_TARGET_CONCURRENCY", "WALK_STEPS")
_AT_MOST = {"ROBOTSTXT_CACHE_SECONDS": 86_400, "WALK_RESTART": 1}
_COMPONENTS = ("ITEM_PIPELINES", "DOWNLOADER_MIDDLEWARES", "SPIDER_MIDDLEWARES", "EXTENSIONS")
_LOG_LEVELS = ("DEBUG", "INFO", "WARNING", "ERROR", "CRITICAL")


def checked_choice(name: str, value: str, choices: Collection[str]) -> str:
    if value not in choices:
        raise UsageError(
            f"{name}={value} isn't valid.{_suggestion(value, choices)} "
            f"Choose one of: {', '.join(choices)}."
        )
    return value


def check_argument_names(arguments: Mapping[str, str], known: Collection[str]) -> None:
    for name in arguments.keys() - known:
        if name.upper() in _KNOWN:
            raise UsageError(f"{name} is a setting. Give it as -s {name.upper()}=...")
        raise UsageError(
            f"There is no argument {name}.{_suggestion(name, known)} "
            f"The arguments are: {', '.join(known)}."
        )


def check_settings(settings: BaseSettings, arguments: Collection[str]) -> None:
    """A user's own components may have settings too, so only near misses count as mistyped."""
    for name in map(str, settings):
        if name in _KNOWN:
            _check_value(settings, name)
        elif is_from_command_line(settings, name):
            if name.lower() in arguments:
                raise UsageError(f"{name} is an argument. Give it as -a {name.lower()}=...")
            if meant := difflib.get_close_matches(name.upper(), _KNOWN, 1, cutoff=0.88):
                raise UsageError(f"There is no setting {name}. Did you mean {meant[0]}?")
    for name in _COMPONENTS:
        for path, order in settings.getdict(name).items():
            if order is not None:
                checked_import(name, path)
    for handler in filter(None, settings.getdict("DOWNLOAD_HANDLERS").values()):
        checked_import("DOWNLOAD_HANDLERS", handler)
    if not settings["DATA_DIR"]:
        raise UsageError("DATA_DIR is empty. Name a folder, or leave the setting out.")


def check_mappings(assignments: Iterable[str]) -> None:
    """Of `NAME=VALUE` words, before Scrapy takes them: its own refusal names no cause."""
    for name, _, value in (assignment.partition("=") for assignment in assignments):
        if isinstance(_KNOWN.get(name), dict):
            try:
                dict(json.loads(value))
            except (TypeError, ValueError):
                raise UsageError(
                    f"{name} must be a JSON object. Write it with both kinds of quotes, as in "
                    f"-s {name}='{{\"key\": 1}}'."
                ) from None


def check_log_level(settings: BaseSettings) -> None:
    level = settings.get("LOG_LEVEL")
    if isinstance(level, str):
        checked = checked_choice("LOG_LEVEL", level.upper(), _LOG_LEVELS)
        settings.set("LOG_LEVEL", checked, settings.getpriority("LOG_LEVEL") or 0)


def is_from_command_line(settings: BaseSettings, name: str) -> bool:
    return (settings.getpriority(name) or 0) >= SETTINGS_PRIORITIES["cmdline"]


def _check_value(settings: BaseSettings, name: str) -> None:
    if settings.getpriority(name) == SETTINGS_PRIORITIES["default"] or settings[name] is None:
        return
    value, default = settings[name], _KNOWN[name]
    if isinstance(default, bool):
        checked_choice(name, str(value), ("1", "0", "True", "False", "true", "false"))
    elif isinstance(default, int | float):
        _check_number(name, value, is_whole=isinstance(default, int))


def _check_number(name: str, value: str | float, *, is_whole: bool) -> None:
    try:
        number = int(value) if is_whole else float(value)
    except ValueError:
        number = math.nan
    least = -math.inf if "PRIORITY" in name else 0
    most = _AT_MOST.get(name, math.inf)
    if (
        not math.isfinite(number)
        or not least <= number <= most
        or (name in _ABOVE_ZERO and not number)
    ):
        bounds = "above 0" if name in _ABOVE_ZERO else "of 0 or more"
        raise UsageError(
            f"{name}={value} isn't valid. Give a {'whole ' if is_whole else ''}number "
            f"{f'from 0 to {most}' if name in _AT_MOST else bounds}, with no unit."
        )


def _suggestion(typed: str, choices: Collection[str]) -> str:
    close = difflib.get_close_matches(typed.lower(), choices, 1)
    return f" Did you mean {close[0]}?" if close else ""
