"""The project's spider, `web`."""
