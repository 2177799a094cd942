"""Whose certificates are trusted."""

import ssl
from pathlib import Path

from scrapy.settings import BaseSettings

from indexlib.errors import UsageError


def tls_context(settings: BaseSettings) -> ssl.SSLContext | bool:
    """True stands for the system's authorities, and False for no verification."""
    authority = settings.get("TLS_CA_FILE")
    if not authority or not settings.getbool("DOWNLOAD_VERIFY_CERTIFICATES"):
        return settings.getbool("DOWNLOAD_VERIFY_CERTIFICATES")
    context = ssl.create_default_context()
    # Private authorities often lack extensions that Python 3.13 began to insist on.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    try:
        context.load_verify_locations(Path(authority).expanduser())
    except OSError as error:
        raise UsageError(
            f"TLS_CA_FILE: can't load {authority} ({error.strerror}). Name a PEM file."
        ) from None
    return context
