"""Stored documents become answers."""
