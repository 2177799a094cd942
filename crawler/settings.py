"""The Scrapy project's settings: the defaults of the typed model, and how the parts are wired."""

from msgspec.structs import asdict as _asdict
from scrapy.settings import default_settings as _scrapy

from crawler.config.model import CrawlSettings as _CrawlSettings
from crawler.config.unsupported import PROJECT_VALUES as _PROJECT_VALUES
from pipelines.stages import PIPELINES as _PIPELINES

globals().update(_asdict(_CrawlSettings()) | _PROJECT_VALUES)

BOT_NAME = "Freshdex"
SPIDER_MODULES = ["crawler.spiders"]
COMMANDS_MODULE = "crawler.commands"
TWISTED_REACTOR_ENABLED = False
ASYNCIO_EVENT_LOOP = "uvloop.Loop"
CONCURRENT_ITEMS = 1
SCRAPER_SLOT_MAX_ACTIVE_SIZE = 32 * 1024 * 1024
WARN_ON_GENERATOR_RETURN_VALUE = False
LOG_VERSIONS: list[str] = []
LOG_FORMATTER = "crawler.logformatter.QuietLogFormatter"
HTTPCACHE_STORAGE = "crawler.middlewares.cache.CacheStorage"

# Our parts are in the _BASE settings, so that a user's ITEM_PIPELINES, DOWNLOADER_MIDDLEWARES and
# the like add to them. These are for any spider; WebSpider removes what the frontier replaces.
ITEM_PIPELINES_BASE = _PIPELINES
DOWNLOAD_HANDLERS_BASE = dict.fromkeys(_scrapy.DOWNLOAD_HANDLERS_BASE)
DOWNLOADER_MIDDLEWARES_BASE = {
    "scrapy.downloadermiddlewares.offsite.OffsiteMiddleware": 50,
    "crawler.middlewares.fetch_policy.FetchPolicyMiddleware": 100,
    "scrapy.downloadermiddlewares.defaultheaders.DefaultHeadersMiddleware": 400,
    "scrapy.downloadermiddlewares.useragent.UserAgentMiddleware": 500,
    "scrapy.downloadermiddlewares.retry.RetryMiddleware": 550,
    "scrapy.downloadermiddlewares.redirect.MetaRefreshMiddleware": 580,
    "scrapy.downloadermiddlewares.redirect.RedirectMiddleware": 600,
    "crawler.middlewares.credentials.CredentialsMiddleware": 700,
    "scrapy.downloadermiddlewares.httpproxy.HttpProxyMiddleware": 750,
    "crawler.middlewares.stats.DownloaderStats": 850,
    "scrapy.downloadermiddlewares.httpcache.HttpCacheMiddleware": 900,
}
SPIDER_MIDDLEWARES_BASE = {
    "crawler.middlewares.links.LinkContextMiddleware": 10,
    **_scrapy.SPIDER_MIDDLEWARES_BASE,
}
EXTENSIONS_BASE = {
    "crawler.config.extension.ProjectSetup": -1,
    "scrapy.extensions.corestats.CoreStats": 0,
    "scrapy.extensions.logcount.LogCount": 0,
    "scrapy.extensions.memusage.MemoryUsage": 0,
    "scrapy.extensions.memdebug.MemoryDebugger": 0,
    "scrapy.extensions.closespider.CloseSpider": 0,
    "scrapy.extensions.feedexport.FeedExporter": 0,
    "scrapy.extensions.logstats.LogStats": 0,
    "scrapy.extensions.throttle.AutoThrottle": 0,
}
