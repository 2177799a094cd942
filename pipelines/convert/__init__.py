"""Bytes become a Document. Nothing in this package imports Scrapy."""
