"""What to fetch and when, as pure rules: no Scrapy, no Redis, and the clock is an argument."""
