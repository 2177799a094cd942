"""`reconvert`: convert stored pages again, without fetching them."""

from argparse import ArgumentParser, Namespace

from scrapy.settings import SETTINGS_PRIORITIES, Settings

from indexlib.cli.reporting import add_json_option, data_option, report, warn
from indexlib.errors import UsageError
from indexlib.sources.current import CurrentConfig
from indexlib.sources.editing import editing
from indexlib.terminal import counted
from pipelines.convert.converter import Converter
from pipelines.document import Selectors
from pipelines.reconverting import project_settings, reconvert
from pipelines.settings import PipelineSettings
from pipelines.stages.user_pipelines import UserPipelines

_SELECTORS = ("CONTENT_SELECTOR", "BOILERPLATE_SELECTOR")
_OF_THE_STORE = {"DATA_DIR", "CHUNK_MAX_BYTES", "CHUNK_MAX_SECONDS"}
_SETTINGS = sorted({*PipelineSettings.__struct_fields__, "ITEM_PIPELINES"} - _OF_THE_STORE)


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--all",
        action="store_true",
        help="every page, not only those that failed or have an older converter",
    )
    parser.add_argument(
        "-s",
        "--set",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="a conversion setting, as for a crawl; implies --all",
    )
    add_json_option(parser)


def run(arguments: Namespace) -> int:
    settings = project_settings()
    for assignment in arguments.set:
        name, equals, value = assignment.partition("=")
        if not equals or name not in _SETTINGS:
            choices = ", ".join(_SETTINGS)
            raise UsageError(f"-s {assignment} isn't NAME=VALUE with one of {choices}.")
        try:
            settings.set(name, value, "cmdline")
        except (AttributeError, TypeError, ValueError):
            raise UsageError(f'{name} is {value!r}. Give JSON, such as {{"a.B": 500}}.') from None
    everything = arguments.all or bool(arguments.set)
    options = PipelineSettings.read(settings).conversion_options()
    with Converter(options) as converter, UserPipelines(settings) as pipelines:
        _save_selectors(arguments.data, settings)
        given = Selectors(options.content_selector, options.boilerplate_selector)
        is_given = any(settings.get(name) is not None for name in _SELECTORS)
        done = reconvert(
            arguments.data,
            converter,
            pipelines,
            everything=everything,
            on_damage=warn,
            selectors=given if is_given else None,
        )
    for reason, count in done.skipped.items():
        warn(f"Left {counted(count, 'page')} unchanged. {reason}")
    lines = [f"Converted {counted(done.converted, 'page')} again; {done.changed:,} changed."]
    if done.changed:
        lines.append(f"Next: freshdex build{data_option(arguments.data)}")
    report(arguments, done._asdict() | {"skipped": done.skipped.total()}, lines)
    return 0


def _save_selectors(data: str, settings: Settings) -> None:
    """Save the selectors of `-s` in every source, or else the next build would undo them."""
    changes = {
        name.lower(): settings[name]
        for name in _SELECTORS
        if settings.getpriority(name) == SETTINGS_PRIORITIES["cmdline"]
    }
    if changes and CurrentConfig(data).checked().sources:
        with editing(data) as draft:
            for source in draft.config.sources:
                draft.change(source.name, changes)
