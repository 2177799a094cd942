"""Keeps a crawl of the open web away from the network that the crawler itself is on."""

from collections.abc import Iterable
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network

# IPv6 ranges whose last four bytes are an IPv4 address: mapped, compatible and NAT64.
_HOLDING_IPV4 = [IPv6Network(each) for each in ("::ffff:0:0/96", "::/96", "64:ff9b::/96")]


def is_public(address: str) -> bool:
    parsed = _unwrapped(address)
    is_site_local = isinstance(parsed, IPv6Address) and parsed.is_site_local
    return parsed.is_global and not parsed.is_multicast and not is_site_local


class AddressRule:
    """Allows public addresses, and the hosts and networks that the user named."""

    def __init__(self, named: Iterable[str] = ()) -> None:
        self._hosts: set[str] = set()
        self._networks: list[IPv4Network | IPv6Network] = []
        for name in named:
            if "/" in name:
                self._networks.append(ip_network(name.strip(), strict=False))
            else:
                self.name(name)

    def name(self, host: str) -> None:
        self._hosts.add(_plain(host))

    def allows(self, host: str, address: str) -> bool:
        """May `host` be reached at `address`?"""
        if _plain(host) in self._hosts or is_public(address):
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
