"""Protocol modules: Scrapy download handlers, one for each URL scheme."""
