"""Downloader and spider middlewares, and the HTTP cache's storage."""
