"""Scrapy's settings that can't have their meaning here, each with the reason."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from scrapy.settings import BaseSettings

COMPONENT_SETTINGS = (
    "ITEM_PIPELINES",
    "DOWNLOADER_MIDDLEWARES",
    "SPIDER_MIDDLEWARES",
    "EXTENSIONS",
)


class Unsupported(NamedTuple):
    names: str  # separated by spaces
    reason: str
    unless: Callable[[BaseSettings], bool] = lambda settings: False


def _added(class_name: str) -> Callable[[BaseSettings], bool]:
    """Tells whether the user has added the component of Scrapy's that reads a setting."""

    def is_added(settings: BaseSettings) -> bool:
        components: list[Any] = [*settings.getdict("DOWNLOAD_HANDLERS").values()]
        for name in COMPONENT_SETTINGS:
            orders = settings.getdict(name)
            components += [each for each in orders if orders[each] is not None]
        return any(class_name in str(each) for each in components)

    return is_added


IN_ANY_SPIDER = [
    Unsupported("JOBDIR", "It reads pickles, and `scrapy crawl web` resumes by its frontier"),
    Unsupported(
        "DNSCACHE_ENABLED DNSCACHE_SIZE DNS_RESOLVER TWISTED_DNS_RESOLVER DNS_TIMEOUT",
        "Our download handler looks hosts up and checks their addresses, within DOWNLOAD_TIMEOUT",
        _added("HTTP11DownloadHandler"),
    ),
    Unsupported(
        "DOWNLOADER_CLIENTCONTEXTFACTORY",
        "It is for Twisted's client. For a client certificate, set TLS_CLIENT_CERT and "
        "TLS_CLIENT_KEY; for a private authority, TLS_CA_FILE",
        _added("HTTP11DownloadHandler"),
    ),
    Unsupported(
        "DOWNLOADER_CLIENT_TLS_METHOD DOWNLOADER_CLIENT_TLS_VERBOSE_LOGGING",
        "It is for Scrapy's own client. DOWNLOAD_TLS_MIN_VERSION and DOWNLOAD_TLS_MAX_VERSION work",
        _added("HTTP11DownloadHandler"),
    ),
    Unsupported("HTTP2_MAX_FRAME_SIZE", "Our handler speaks HTTP/1.1", _added("H2DownloadHandler")),
    Unsupported("HTTPX_HTTP2_ENABLED", "Our handler speaks HTTP/1.1", _added("Httpx")),
    Unsupported(
        "FTP_PASSIVE_MODE FTP_USER FTP_PASSWORD",
        "DOWNLOAD_HANDLERS has no handler for ftp",
        lambda settings: bool(settings.getdict("DOWNLOAD_HANDLERS").get("ftp")),
    ),
    Unsupported("DOWNLOAD_FAIL_ON_DATALOSS", "A page that is cut short is never stored"),
    Unsupported(
        "COOKIES_DEBUG",
        "Our download handler keeps the cookies, and never logs them",
        _added("CookiesMiddleware"),
    ),
    Unsupported(
        "HTTPCACHE_DBM_MODULE",
        "Our cache storage uses plain files",
        lambda settings: "Dbm" in str(settings["HTTPCACHE_STORAGE"]),
    ),
    Unsupported("ROBOTSTXT_PARSER", "robots.txt is always read by our own parser"),
    Unsupported(
        "CONCURRENT_REQUESTS_PER_IP", "Hosts are limited by CONCURRENT_REQUESTS_PER_DOMAIN"
    ),
    Unsupported(
        "TELNETCONSOLE_ENABLED TELNETCONSOLE_HOST TELNETCONSOLE_PORT TELNETCONSOLE_USERNAME "
        "TELNETCONSOLE_PASSWORD",
        "A crawl listens on no port",
        _added("TelnetConsole"),
    ),
    Unsupported(
        "REMOTE_CONTROL_ENABLED REMOTE_CONTROL_JOBS_DIR REMOTE_CONTROL_TIMEOUT_DEFAULT "
        "REMOTE_CONTROL_TIMEOUT_MAX REMOTE_CONTROL_OUTPUT_MAX_BYTES "
        "REMOTE_CONTROL_TRACEBACK_MAX_BYTES",
        "A crawl listens on no port",
        _added("RemoteControl"),
    ),
    Unsupported("TWISTED_REACTOR FORCE_CRAWLER_PROCESS", "Our parts need asyncio's event loop"),
    Unsupported(
        "REACTOR_THREADPOOL_MAXSIZE",
        "There is no reactor without TWISTED_REACTOR_ENABLED=1",
        lambda settings: settings.getbool("TWISTED_REACTOR_ENABLED"),
    ),
    Unsupported(
        "DEFAULT_DROPITEM_LOG_LEVEL",
        "Our LOG_FORMATTER keeps items out of the log; `freshdex why URL` tells of a dropped page",
        lambda settings: "QuietLogFormatter" not in str(settings["LOG_FORMATTER"]),
    ),
]

IN_WEB_SPIDER = [
    Unsupported(
        "SCHEDULER_DEBUG SCHEDULER_DISK_QUEUE SCHEDULER_MEMORY_QUEUE SCHEDULER_PRIORITY_QUEUE "
        "SCHEDULER_START_DISK_QUEUE SCHEDULER_START_MEMORY_QUEUE DEPTH_PRIORITY "
        "REDIRECT_PRIORITY_ADJUST RETRY_PRIORITY_ADJUST",
        "The frontier queues and orders the URLs; FRONTIER can replace it",
    ),
    Unsupported(
        "DUPEFILTER_CLASS DUPEFILTER_DEBUG",
        "The frontier knows which URLs it has seen; URL_FILTERS can leave more out",
    ),
    Unsupported(
        "DOWNLOAD_SLOTS DOWNLOAD_DELAY_JITTER RANDOMIZE_DOWNLOAD_DELAY AUTOTHROTTLE_START_DELAY "
        "AUTOTHROTTLE_DEBUG",
        "The frontier paces each host for all workers, by DOWNLOAD_DELAY and the host's latency",
    ),
    Unsupported(
        "RETRY_EXCEPTIONS RETRY_GIVE_UP_LOG_LEVEL",
        "The frontier retries any request that got no answer, and the fetch log has the failures",
        _added("RetryMiddleware"),
    ),
    Unsupported(
        "METAREFRESH_IGNORE_TAGS METAREFRESH_MAXDELAY",
        "Our HTML converter finds a page's meta refresh; METAREFRESH_ENABLED=0 turns that off",
        _added("MetaRefreshMiddleware"),
    ),
    Unsupported(
        "REFERER_ENABLED REFERRER_POLICY REFERRER_POLICIES",
        "The frontier doesn't keep the page that led to a URL, so no Referer is sent",
    ),
    Unsupported(
        "HTTPERROR_ALLOW_ALL HTTPERROR_ALLOWED_CODES",
        "The spider reads every status, since an error can remove a page",
    ),
    Unsupported("DEPTH_STATS_VERBOSE", "The corpus has each page's depth, and the stats don't"),
]

# The values that these settings have in any spider, where that differs from Scrapy's default.
PROJECT_VALUES = {
    "AUTOTHROTTLE_START_DELAY": 0.0,
    "REMOTE_CONTROL_ENABLED": False,
    "TELNETCONSOLE_ENABLED": False,
}
# What the web spider does, where that differs from Scrapy's default. A user may say so too.
WEB_SPIDER_VALUES = {
    "DOWNLOAD_DELAY_JITTER": 0.0,
    "RANDOMIZE_DOWNLOAD_DELAY": False,
    "REFERER_ENABLED": False,
    "HTTPERROR_ALLOW_ALL": True,
}


def names_in(groups: Iterable[Unsupported]) -> set[str]:
    return {name for group in groups for name in group.names.split()}
