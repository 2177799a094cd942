"""The manual follows the model of settings, and none of Scrapy's settings is ignored."""

import re
import subprocess
import sys
from pathlib import Path
from typing import get_args

import pytest
from msgspec.structs import asdict, fields
from scrapy.settings import Settings, default_settings

from crawler import settings as project_settings
from crawler.config import unsupported
from crawler.config.model import CrawlSettings, RevisitPolicy
from crawler.config.options import Options
from crawler.policy.freshness import POLICIES
from indexlib.errors import UsageError

MANUAL = (Path(__file__).parents[3] / "docs" / "settings.md").read_text()
REFUSED = unsupported.names_in([*unsupported.IN_ANY_SPIDER, *unsupported.IN_WEB_SPIDER])

# Scrapy's own code reads these here, just as it does in any project.
READ_BY_SCRAPY = """
ADDONS ASYNCIO_EVENT_LOOP BOT_NAME CLOSESPIDER_ERRORCOUNT CLOSESPIDER_ITEMCOUNT
CLOSESPIDER_PAGECOUNT CLOSESPIDER_PAGECOUNT_NO_ITEM CLOSESPIDER_TIMEOUT CLOSESPIDER_TIMEOUT_NO_ITEM
COMMANDS_MODULE CONCURRENT_ITEMS DOWNLOADER DOWNLOADER_MIDDLEWARES DOWNLOADER_MIDDLEWARES_BASE
DOWNLOAD_HANDLERS DOWNLOAD_HANDLERS_BASE EXTENSIONS EXTENSIONS_BASE FEEDS FEED_EXPORTERS
FEED_EXPORTERS_BASE FEED_EXPORT_BATCH_ITEM_COUNT FEED_EXPORT_INDENT FEED_FORMAT FEED_STORAGES
FEED_STORAGES_BASE FEED_STORAGE_FTP_ACTIVE FEED_STORAGE_GCS_ACL FEED_STORAGE_S3_ACL FEED_STORE_EMPTY
FEED_TEMPDIR FEED_URI FEED_URI_PARAMS AWS_ACCESS_KEY_ID AWS_ENDPOINT_URL AWS_MAX_POOL_CONNECTIONS
AWS_REGION_NAME AWS_SECRET_ACCESS_KEY AWS_SESSION_TOKEN AWS_USE_SSL AWS_VERIFY GCS_PROJECT_ID
HTTPCACHE_ALWAYS_STORE HTTPCACHE_IGNORE_HTTP_CODES HTTPCACHE_IGNORE_MISSING
HTTPCACHE_IGNORE_RESPONSE_CACHE_CONTROLS HTTPCACHE_IGNORE_SCHEMES HTTPCACHE_POLICY HTTPCACHE_STORAGE
HTTPPROXY_AUTH_ENCODING HTTPPROXY_ENABLED ITEM_PIPELINES ITEM_PIPELINES_BASE ITEM_PROCESSOR
LOGSTATS_INTERVAL LOG_COLOR LOG_DATEFORMAT LOG_ENABLED LOG_ENCODING LOG_FILE LOG_FILE_APPEND
LOG_FORMAT LOG_FORMATTER LOG_INSTALL_ROOT_HANDLER LOG_SHORT_NAMES LOG_STDOUT LOG_VERSIONS MAIL_FROM
MAIL_HOST MAIL_PASS MAIL_PORT MAIL_SSL MAIL_TLS MAIL_USER MEMDEBUG_ENABLED
MEMUSAGE_CHECK_INTERVAL_SECONDS MEMUSAGE_ENABLED MEMUSAGE_LIMIT_MB MEMUSAGE_NOTIFY_MAIL
MEMUSAGE_WARNING_MB REQUEST_FINGERPRINTER_CLASS SCHEDULER SCRAPER_SLOT_MAX_ACTIVE_SIZE
SPIDER_LOADER_CLASS SPIDER_LOADER_WARN_ONLY SPIDER_MIDDLEWARES SPIDER_MIDDLEWARES_BASE
SPIDER_MODULES STATS_CLASS STATS_DUMP TWISTED_REACTOR_ENABLED WARN_ON_GENERATOR_RETURN_VALUE
"""
READ_BY_OUR_COMPONENTS = """
DOWNLOADER_STATS DOWNLOAD_WARNSIZE HTTPAUTH_DOMAIN HTTPAUTH_PASS HTTPAUTH_USER
HTTPCACHE_EXPIRATION_SECS HTTPCACHE_GZIP
"""
# As in any project, these are for another command, or for a component that a user must add.
FOR_OPTIONAL_PARTS = """
CRAWLSPIDER_FOLLOW_LINKS DEFAULT_ITEM_CLASS EDITOR FILES_STORE FILES_STORE_GCS_ACL
FILES_STORE_S3_ACL IMAGES_STORE IMAGES_STORE_GCS_ACL IMAGES_STORE_S3_ACL NEWSPIDER_MODULE
PERIODIC_LOG_DELTA PERIODIC_LOG_STATS PERIODIC_LOG_TIMING_ENABLED SPIDER_CONTRACTS
SPIDER_CONTRACTS_BASE STATSMAILER_RCPTS TEMPLATES_DIR
"""


def settings_with(**given):
    settings = Settings()
    settings.setmodule(project_settings)
    settings.setdict(given, "cmdline")
    return settings


def test_each_of_scrapys_settings_is_in_exactly_one_class():
    scrapys = {name for name in vars(default_settings) if name.isupper()}
    classified = f"{READ_BY_SCRAPY} {READ_BY_OUR_COMPONENTS} {FOR_OPTIONAL_PARTS}".split()
    classified += [*scrapys & REFUSED, *scrapys & set(CrawlSettings.__struct_fields__)]
    assert sorted(classified) == sorted(scrapys)


@pytest.mark.parametrize("name", sorted(REFUSED))
def test_an_unsupported_setting_is_refused_only_if_it_is_changed(name):
    here = unsupported.WEB_SPIDER_VALUES.get(name, settings_with().copy_to_dict().get(name, 0))
    Options.read({}, settings_with(**{name: here}))
    others = {bool: not here, int: 7, float: 7.0, dict: {"a": "b"}}
    with pytest.raises(UsageError, match=f"{name} can't be changed here"):
        Options.read({}, settings_with(**{name: others.get(type(here), "7")}))


def test_a_setting_is_accepted_with_the_component_that_reads_it():
    added = {"scrapy.downloadermiddlewares.cookies.CookiesMiddleware": 700}
    assert Options.read({}, settings_with(COOKIES_DEBUG="1", DOWNLOADER_MIDDLEWARES=added))


def test_the_manual_has_each_settings_meaning_and_default():
    plain = re.sub(r"\[(.*?)\]\(.*?\)", r"\1", MANUAL).replace("`", "")
    rows = {row[0]: row[1:] for row in re.findall(r"(?m)^\| (\w+) \| (.*?) \| (.*) \|$", plain)}
    defaults = asdict(CrawlSettings())
    for field in fields(CrawlSettings):
        shown, meaning = rows[field.name]
        default = defaults[field.name]
        assert meaning.startswith(field.type.__metadata__[-1].description), field.name
        if isinstance(default, bool):
            assert shown == ("on" if default else "off"), field.name
        elif isinstance(default, int | float):
            number, _, unit = shown.replace(",", "").partition(" ")
            assert float(number) * (2**20 if unit == "MiB" else 1) == default, field.name
        elif isinstance(default, str) and field.name not in ("DATA_DIR", "USER_AGENT"):
            assert shown == default, field.name


def test_the_manual_names_all_that_the_project_sets():
    ours = [name for name in vars(project_settings) if name.isupper() and name[0] != "_"]
    assert [name for name in ours if f"`{name}`" not in MANUAL] == []


def test_the_model_offers_every_revisit_policy():
    assert set(get_args(RevisitPolicy)) == set(POLICIES)


def test_the_model_and_up_need_no_scrapy():
    code = "import sys, crawler.config.model, crawler.cli.up; sys.exit('scrapy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
