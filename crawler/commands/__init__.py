"""Scrapy's commands, with our checks and errors. `running` holds what they share."""
