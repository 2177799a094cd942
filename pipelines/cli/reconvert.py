"""`reconvert`: convert stored pages again, without fetching them."""

from argparse import ArgumentParser, Namespace

from scrapy.utils.project import get_project_settings

from indexlib.cli.reporting import add_json_option, data_option, report, warn
from indexlib.errors import UsageError
from indexlib.terminal import counted
from pipelines.convert.converter import Converter
from pipelines.reconverting import reconvert
from pipelines.settings import PipelineSettings
from pipelines.stages.user_pipelines import UserPipelines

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
    try:
        settings = get_project_settings()
    except ImportError as error:
        raise UsageError(
            f"can't import the settings module ({error}). Check SCRAPY_SETTINGS_MODULE."
        ) from None
    if not settings.getpriority("USER_AGENT"):
        settings.set("USER_AGENT", None)  # robots rules speak to us, not to Scrapy's default name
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
        done = reconvert(
            arguments.data, converter, pipelines, everything=everything, on_damage=warn
        )
    for reason, count in done.skipped.items():
        warn(f"Left {counted(count, 'page')} unchanged. {reason}")
    lines = [f"Converted {counted(done.converted, 'page')} again; {done.changed:,} changed."]
    if done.changed:
        lines.append(f"Next: freshdex build{data_option(arguments.data)}")
    report(arguments, done._asdict() | {"skipped": done.skipped.total()}, lines)
    return 0
