"""The one spider, `web`."""
