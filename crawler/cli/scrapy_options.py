"""Scrapy's `-a` and `-s`, for the commands that run a crawl or read its frontier."""

import argparse
import os
from collections.abc import Mapping, Sequence
from importlib import import_module

from indexlib.cli import typed_folder
from indexlib.errors import UsageError

SETTINGS_MODULE = "SCRAPY_SETTINGS_MODULE"
OUR_SETTINGS = "crawler.settings"


def add_settings(parser: argparse.ArgumentParser) -> None:
    _add_pairs(parser, "-s", "settings", "a crawl setting, such as REDIS_URL; may be repeated")


def add_crawl_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("seeds", nargs="*", metavar="URL", help="a site, or a file of seeds")
    meaning = "a crawl argument: scope, allow, deny or mode; may be repeated"
    _add_pairs(parser, "-a", "spider_arguments", meaning)
    add_settings(parser)


def data_folder(arguments: argparse.Namespace) -> str:
    return typed_folder(dict(arguments.settings).get("DATA_DIR", arguments.data))


def seeds_of(arguments: argparse.Namespace) -> list[str]:
    given = [value for name, value in arguments.spider_arguments if name == "seeds"]
    return [*arguments.seeds, *given]


def use_our_settings() -> None:
    """Stands in for scrapy.cfg outside the checkout, unless the user names their own module."""
    name = os.environ[SETTINGS_MODULE] = os.environ.get(SETTINGS_MODULE) or OUR_SETTINGS
    if name == OUR_SETTINGS:
        return
    try:
        module = import_module(name)
    except (ImportError, TypeError) as error:
        raise UsageError(
            f"{SETTINGS_MODULE}: can't import {name} ({error}). "
            "Name a module without its .py, in a folder on PYTHONPATH."
        ) from None
    if not hasattr(module, "DATA_DIR") or not hasattr(module, "SPIDER_MODULES"):
        raise UsageError(
            f"{SETTINGS_MODULE} names {name}, which must start with: from {OUR_SETTINGS} import *"
        )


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
