"""Reading the stages' settings, and refusing a mistyped one."""

import json
import math
from typing import Any

from scrapy.settings import BaseSettings

from indexlib.errors import UsageError
from pipelines.convert.options import Options
from pipelines.robot_name import product_token

CONVERSION_SETTINGS = (
    "ANALYZERS",
    "BOILERPLATE_SELECTOR",
    "CONTENT_SELECTOR",
    "CONVERTERS",
    "CONVERT_MEMORY_MB",
    "CONVERT_TIMEOUT",
    "CONVERT_WORKERS",
    "ROBOTSTXT_USER_AGENT",
    "USER_AGENT",
)


def conversion_options(settings: BaseSettings) -> Options:
    default = Options()
    return Options(
        robot_name=robot_name(settings),
        content_selector=settings.get("CONTENT_SELECTOR") or "",
        boilerplate_selector=settings.get("BOILERPLATE_SELECTOR") or "",
        converters=_converters(settings.get("CONVERTERS") or {}),
        timeout=positive_number(settings, "CONVERT_TIMEOUT", default.timeout),
        memory_mb=math.ceil(positive_number(settings, "CONVERT_MEMORY_MB", default.memory_mb)),
        workers=math.ceil(positive_number(settings, "CONVERT_WORKERS", default.workers)),
    )


def robot_name(settings: BaseSettings) -> str:
    agent = settings.get("ROBOTSTXT_USER_AGENT") or settings.get("USER_AGENT")
    return product_token(agent or Options.robot_name)


def positive_number(settings: BaseSettings, name: str, default: float) -> float:
    value = settings.get(name, default)
    try:
        number = float(value)
    except (TypeError, ValueError):
        number = math.nan
    if not 0 < number < math.inf:
        raise UsageError(f"{name} is {value!r}. Give a number above zero, such as {default:.0f}.")
    return number


def _converters(value: Any) -> dict[str, str | None]:
    try:
        converters = dict(json.loads(value) if isinstance(value, str) else value)
        if all(path is None or isinstance(path, str) for path in converters.values()):
            return converters
    except (TypeError, ValueError):
        pass
    raise UsageError(
        f"CONVERTERS is {value!r}. Give an import path for each type, such as "
        '{"text/calendar": "mine.convert_calendar"}.'
    )
