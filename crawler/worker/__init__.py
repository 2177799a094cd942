"""One crawl process: what it does between taking a URL and settling it."""
