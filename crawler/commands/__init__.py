"""Scrapy's commands, with our checks and errors. `running` holds what they share."""

import gc

# Neither the commands' imports nor a crawl make many cycles, but both make a great many objects.
gc.set_threshold(50_000, 10, 20)
