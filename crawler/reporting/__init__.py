"""Seeing what a crawl did: its census, and the story of one URL."""
