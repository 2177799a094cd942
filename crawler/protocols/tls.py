"""The TLS settings: trusted authorities, a client certificate, versions and ciphers."""

import ssl
from pathlib import Path

from scrapy.settings import BaseSettings

from indexlib.errors import UsageError

_VERSIONS = {
    "TLSv1.0": ssl.TLSVersion.TLSv1,
    "TLSv1.1": ssl.TLSVersion.TLSv1_1,
    "TLSv1.2": ssl.TLSVersion.TLSv1_2,
    "TLSv1.3": ssl.TLSVersion.TLSv1_3,
}


def tls_context(settings: BaseSettings) -> ssl.SSLContext | bool:
    """True and False stand for aiohttp's ready-made contexts, with and without verification."""
    verifies = settings.getbool("DOWNLOAD_VERIFY_CERTIFICATES")
    authority = settings["TLS_CA_FILE"] if verifies else None
    certificate, key = settings["TLS_CLIENT_CERT"], settings["TLS_CLIENT_KEY"]
    oldest, newest = settings["DOWNLOAD_TLS_MIN_VERSION"], settings["DOWNLOAD_TLS_MAX_VERSION"]
    ciphers = settings["DOWNLOADER_CLIENT_TLS_CIPHERS"]
    ciphers = None if ciphers == "DEFAULT" else ciphers
    if not any((authority, certificate, key, oldest, newest, ciphers)):
        return verifies
    context = ssl.create_default_context()
    if not verifies:
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    if authority:
        _trust(context, authority)
    if certificate or key:
        _identify(context, certificate, key)
    _limit_versions(context, oldest, newest)
    if ciphers:
        _choose_ciphers(context, ciphers)
    return context


def _trust(context: ssl.SSLContext, authority: str) -> None:
    # Private authorities often lack extensions that Python 3.13 began to insist on.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    try:
        context.load_verify_locations(Path(authority).expanduser())
    except OSError as error:
        raise UsageError(
            f"TLS_CA_FILE: can't load {authority} ({error.strerror}). Name a PEM file."
        ) from None


def _identify(context: ssl.SSLContext, certificate: str | None, key: str | None) -> None:
    if not certificate:
        raise UsageError("TLS_CLIENT_KEY needs TLS_CLIENT_CERT: the PEM file of its certificate.")
    try:
        # With no password given, OpenSSL would ask for one on the terminal.
        context.load_cert_chain(
            Path(certificate).expanduser(), Path(key or certificate).expanduser(), password=""
        )
    except OSError as error:
        raise UsageError(
            f"TLS_CLIENT_CERT: can't load {certificate} with its key ({error.strerror}). Name a "
            "PEM file, and in TLS_CLIENT_KEY one with its key, which must have no passphrase."
        ) from None


def _limit_versions(context: ssl.SSLContext, oldest: str | None, newest: str | None) -> None:
    if oldest:
        context.minimum_version = _VERSIONS[oldest]
    if newest:
        context.maximum_version = _VERSIONS[newest]
        if context.minimum_version > context.maximum_version:
            raise UsageError(
                f"DOWNLOAD_TLS_MAX_VERSION={newest} is below the oldest version in use. "
                "Raise it, or lower DOWNLOAD_TLS_MIN_VERSION."
            )


def _choose_ciphers(context: ssl.SSLContext, ciphers: str) -> None:
    try:
        context.set_ciphers(ciphers)
    except ssl.SSLError:
        raise UsageError(
            f"DOWNLOADER_CLIENT_TLS_CIPHERS={ciphers} selects no cipher. "
            "Give an OpenSSL cipher list, such as ECDHE+AESGCM."
        ) from None
