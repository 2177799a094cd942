"""Sends a source's credentials, logs in by its form, and logs in again when the session ends."""
