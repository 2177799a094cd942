"""Keeps public sites from leading the crawler into the network that it runs on."""

from collections.abc import Iterable
from enum import IntEnum
from functools import lru_cache
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network

# IPv6 ranges whose last four bytes are an IPv4 address: mapped, compatible and NAT64.
_HOLDING_IPV4 = [IPv6Network(each) for each in ("::ffff:0:0/96", "::/96", "64:ff9b::/96")]
# Clouds' metadata services that lie outside the link-local ranges.
_METADATA = frozenset(
    map(
        ip_address,
        ["100.100.100.200", "168.63.129.16", "192.0.0.192", "fd00:ec2::254", "fd20:ce::254"],
    )
)


class Zone(IntEnum):
    """How near to the crawler an address is. A seed may lead to its own zone and the lower ones."""

    PUBLIC = 0
    PRIVATE = 1
    LOOPBACK = 2
    LINK_LOCAL = 3  # and metadata services. No seed leads here: the user has to name the address.


@lru_cache(maxsize=4096)
def zone_of(address: str) -> Zone:
    parsed = _unwrapped(address)
    if parsed.is_link_local or parsed.is_multicast or parsed in _METADATA:
        return Zone.LINK_LOCAL
    if parsed.is_loopback or parsed.is_unspecified:
        return Zone.LOOPBACK
    is_site_local = isinstance(parsed, IPv6Address) and parsed.is_site_local
    return Zone.PUBLIC if parsed.is_global and not is_site_local else Zone.PRIVATE


@lru_cache(maxsize=4096)
def is_address(host: str) -> bool:
    if not host[-1:].isdigit() and ":" not in host:
        return False
    try:
        ip_address(host)
    except ValueError:
        return False
    return True


class AddressRule:
    """Allows the addresses up to a zone, and the hosts and networks that the user named."""

    def __init__(self, named: Iterable[str] = ()) -> None:
        self._hosts: set[str] = set()
        self._networks: list[IPv4Network | IPv6Network] = []
        for name in named:
            if "/" in name or is_address(_plain(name)):
                self._networks.append(ip_network(_plain(name), strict=False))
            else:
                self._hosts.add(_plain(name))

    def allows(self, host: str, address: str, zone: Zone = Zone.PUBLIC) -> bool:
        """May `host` be reached at `address`?"""
        if zone_of(address) <= zone or _plain(host) in self._hosts:
            return True
        return any(_unwrapped(address) in network for network in self._networks)


def _plain(host: str) -> str:
    return host.strip("[] ").rstrip(".").lower()


def _unwrapped(address: str) -> IPv4Address | IPv6Address:
    parsed = ip_address(address.partition("%")[0])
    if isinstance(parsed, IPv4Address) or parsed.is_loopback:
        return parsed
    if any(parsed in network for network in _HOLDING_IPV4):
        return IPv4Address(parsed.packed[-4:])
    return parsed.sixtofour or parsed
