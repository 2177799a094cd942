"""Tells a site's outage from changes to its pages, by asking witnesses."""
