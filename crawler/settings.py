"""The crawler's defaults. docs/settings.md explains each."""

import os

from scrapy.settings import default_settings as _scrapy

from indexlib.storage import default_data_folder
from pipelines.items import FEED_FIELDS as _FEED_FIELDS
from pipelines.stages import PIPELINES as _PIPELINES

DATA_DIR = default_data_folder()

# Who we are
BOT_NAME = "Freshdex"
USER_AGENT = "Freshdex/0.1 (self-hosted search engine; obeys robots.txt)"
DEFAULT_REQUEST_HEADERS = {"Accept": "text/html,application/xhtml+xml,*/*;q=0.8"}

# Politeness
ROBOTSTXT_OBEY = True
ROBOTSTXT_CACHE_SECONDS = 86_400.0
DOWNLOAD_DELAY = 0.5
CRAWL_DELAY_MAX = 30.0
AUTOTHROTTLE_ENABLED = True
AUTOTHROTTLE_MAX_DELAY = 30.0
CONCURRENT_REQUESTS = 256
CONCURRENT_REQUESTS_PER_DOMAIN = 8
CRAWL_HOURS = None

# What to fetch
GUESS_SITEMAP = True
URL_FILTERS: list[str] = []
SKIP_EXTENSIONS = [
    *("avif", "bmp", "eps", "gif", "heic", "ico", "jpeg", "jpg", "png", "svg", "tif", "tiff"),
    *("webp", "aac", "flac", "m4a", "mp3", "ogg", "opus", "wav", "avi", "m4v", "mkv", "mov"),
    *("mp4", "mpg", "webm", "wmv", "7z", "apk", "bz2", "deb", "dmg", "exe", "iso", "jar", "msi"),
    *("rar", "rpm", "tar", "tar.gz", "tgz", "whl", "xz", "zip", "zst", "otf", "ttf", "woff"),
    *("woff2", "css", "wasm"),
]
TRAP_BARREN_PAGES = 100
MIRROR_MIN_PAGES = 15
MAX_PAGES_PER_HOST = 1_000_000
URLLENGTH_LIMIT = 4_096

# Safety
DOWNLOAD_TIMEOUT = 60.0
DOWNLOAD_CONNECT_TIMEOUT = 10.0
DOWNLOAD_MAXSIZE = 64 * 1024 * 1024
DOWNLOAD_VERIFY_CERTIFICATES = True
TLS_CA_FILE = None
PRIVATE_HOSTS: list[str] = []
HOST_CREDENTIALS = os.environ.get("FRESHDEX_CREDENTIALS")
TELNETCONSOLE_ENABLED = False
REMOTE_CONTROL_ENABLED = False

# The frontier
FRONTIER = None
FRONTIER_LEASE_SECONDS = 60.0
REDIS_URL = None
CRAWL_NAME = "web"

# Revisits and the random walk
REVISIT_POLICY = "freshness"
REVISIT_BUDGET = None
REVISIT_MAX_INTERVAL = None
REVISIT_IMPORTANCE = False
REMOVE_AFTER_OUTAGE_DAYS = 14.0
WALK_STEPS = 10_000
WALK_RESTART = 0.15
WALK_RANDOM_SEED = None

# Output
CRAWL_PROGRESS = True
CRAWL_SUMMARY = True
CRAWL_NEXT_STEP = True
LOG_LEVEL = "WARNING"
FEED_EXPORT_FIELDS = _FEED_FIELDS
FEED_EXPORT_ENCODING = "utf-8"

# How Scrapy is put together. Our parts are in the _BASE settings, so that a user's
# ITEM_PIPELINES, DOWNLOADER_MIDDLEWARES and the like add to them.
SPIDER_MODULES = ["crawler.spiders"]
COMMANDS_MODULE = "crawler.commands"
SCHEDULER = "crawler.scheduler.FrontierScheduler"
DOWNLOADER = "crawler.downloader.FrontierDownloader"
TWISTED_REACTOR_ENABLED = False
ASYNCIO_EVENT_LOOP = "uvloop.Loop"
CONCURRENT_ITEMS = 1
SCRAPER_SLOT_MAX_ACTIVE_SIZE = 32 * 1024 * 1024
WARN_ON_GENERATOR_RETURN_VALUE = False
LOG_VERSIONS: list[str] = []
LOG_FORMATTER = "crawler.logformatter.QuietLogFormatter"
ITEM_PIPELINES_BASE = _PIPELINES
DOWNLOAD_HANDLERS_BASE = dict.fromkeys(_scrapy.DOWNLOAD_HANDLERS_BASE)
DOWNLOADER_MIDDLEWARES_BASE = {
    **dict.fromkeys(_scrapy.DOWNLOADER_MIDDLEWARES_BASE),
    "crawler.middlewares.fetch_policy.FetchPolicyMiddleware": 100,
    "scrapy.downloadermiddlewares.defaultheaders.DefaultHeadersMiddleware": 400,
    "scrapy.downloadermiddlewares.useragent.UserAgentMiddleware": 500,
    "crawler.middlewares.credentials.HostCredentials": 700,
    "scrapy.downloadermiddlewares.httpproxy.HttpProxyMiddleware": 750,
}
SPIDER_MIDDLEWARES_BASE = dict.fromkeys(_scrapy.SPIDER_MIDDLEWARES_BASE)
EXTENSIONS_BASE = {
    **dict.fromkeys(_scrapy.EXTENSIONS_BASE),
    "scrapy.extensions.corestats.CoreStats": 0,
    "scrapy.extensions.memusage.MemoryUsage": 0,
    "scrapy.extensions.closespider.CloseSpider": 0,
    "scrapy.extensions.feedexport.FeedExporter": 0,
    "scrapy.extensions.logstats.LogStats": 0,
}
