"""What `freshdex up` does beside serving: it keeps the crawl, the builds and compaction going."""
