"""The names that the server answers to.

A web page can point a name of its own at this machine (DNS rebinding), and then read the server as
its own origin. Its requests still carry that name, so they are refused.
"""

import ipaddress
import re
import socket
from collections.abc import Iterable
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import lru_cache

from starlette.datastructures import Headers

from indexlib.errors import UsageError

HOSTS_VARIABLE = "FRESHDEX_ALLOWED_HOSTS"

_HOST_AND_PORT = re.compile(r"(?:\[([0-9a-f:.]+)\]|([a-z0-9_.-]{1,253}?)\.?)(?::[0-9]*)?")


def host_pattern(typed: str) -> str:
    """A name, `*.name` or `*`, from what an operator wrote. A scheme, port or path is dropped."""
    address = typed.strip().lower().rpartition("://")[2].partition("/")[0]
    if address == "*" or _is_ip_address(address):
        return address
    wildcard = "*." if address.startswith("*.") else ""
    with suppress(UnicodeError):
        host, colon, port = address.removeprefix(wildcard).partition(":")
        if name := _name_in(host.encode("idna").decode() + colon + port):
            return wildcard + name
    raise UsageError(
        f"--allowed-hosts and {HOSTS_VARIABLE} take names such as search.example.org, "
        f"*.example.org or *; not {typed}"
    )


class AllowedHosts:
    """Besides `patterns`: IP addresses, localhost and this machine's name, which no page owns."""

    def __init__(self, patterns: Iterable[str]) -> None:
        own_name = socket.gethostname().lower()
        self._patterns = ["localhost", "*.localhost", own_name, own_name.split(".")[0], *patterns]
        # Nearly all requests bring the same few names.
        self._allows = lru_cache(maxsize=64)(self._matches)

    def refusal(self, headers: Headers) -> str | None:
        """Why a request is refused, or None. A proxy may have moved the name to another header."""
        for value in (*headers.getlist("host"), *headers.getlist("x-forwarded-host")):
            for host in value.lower().replace(",", " ").split():
                if not self._allows(host):
                    name = _name_in(host) or "NAME"
                    return (
                        "this server doesn't answer to the name in the request. If it is yours, "
                        f"start the server with --allowed-hosts {name}, or set {HOSTS_VARIABLE}"
                    )
        return None

    def _matches(self, host: str) -> bool:
        name = _name_in(host)
        return _is_ip_address(name) or any(fnmatchcase(name, one) for one in self._patterns)


def _name_in(host: str) -> str:
    """Without port, brackets or final dot. Empty if it is no host."""
    found = _HOST_AND_PORT.fullmatch(host)
    return found[1] or found[2] if found else ""


def _is_ip_address(name: str) -> bool:
    try:
        ipaddress.ip_address(name)
    except ValueError:
        return False
    return True
