"""Scrapy's `-a` and `-s`, for the commands that run a crawl or read its frontier."""

import argparse
import os
from collections.abc import Mapping, Sequence

_SETTINGS_MODULE = "SCRAPY_SETTINGS_MODULE"


def add_settings(parser: argparse.ArgumentParser) -> None:
    _add_pairs(parser, "-s", "settings", "a crawl setting, such as REDIS_URL; may be repeated")


def add_crawl_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("seeds", nargs="*", metavar="URL", help="a site, or a file of seeds")
    meaning = "a crawl argument: scope, allow, deny or mode; may be repeated"
    _add_pairs(parser, "-a", "spider_arguments", meaning)
    add_settings(parser)


def data_folder(arguments: argparse.Namespace) -> str:
    return str(dict(arguments.settings).get("DATA_DIR", arguments.data))


def seeds_of(arguments: argparse.Namespace) -> list[str]:
    given = [value for name, value in arguments.spider_arguments if name == "seeds"]
    return [*arguments.seeds, *given]


def use_our_settings() -> None:
    """Stands in for scrapy.cfg outside the checkout, unless the user names their own module."""
    os.environ.setdefault(_SETTINGS_MODULE, "crawler.settings")


def scrapy_words(
    seeds: Sequence[str], spider_arguments: Mapping[str, str], settings: Mapping[str, str]
) -> list[str]:
    """What follows `scrapy` on the command line."""
    words = ["crawl", "web"]
    # The space marks the comma as a separator, where a URL has commas of its own.
    spider = {**spider_arguments, "seeds": ", ".join(seeds)} if seeds else spider_arguments
    for flag, pairs in (("-a", spider), ("-s", settings)):
        for name, value in pairs.items():
            words += [flag, f"{name}={value}"]
    return words


def _add_pairs(parser: argparse.ArgumentParser, flag: str, name: str, meaning: str) -> None:
    parser.add_argument(
        flag, dest=name, type=_pair, action="append", default=[], metavar="NAME=VALUE", help=meaning
    )


def _pair(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (name and equals):
        raise argparse.ArgumentTypeError("write NAME=VALUE, with no spaces around the =")
    return name, value
