"""Looks a host up, and keeps those of its addresses that a request may go to."""

import asyncio
import socket
import time
from typing import NamedTuple

import aiohttp

from crawler.policy.addresses import AddressRule, Zone, is_address, zone_of
from crawler.protocols.context import RequestContext
from crawler.protocols.errors import NoConnectionError, PrivateAddressError

_CACHE_SECONDS = 300.0
_CACHED_HOSTS = 20_000


class _Lookup(NamedTuple):
    addresses: asyncio.Task[list[str]]
    expires_at: float


class AddressCheck:
    def __init__(self, rule: AddressRule) -> None:
        self._rule = rule
        self._lookups: dict[str, _Lookup] = {}

    async def approved(self, host: str, context: RequestContext) -> list[str]:
        """The addresses to connect to."""
        addresses = await self._look_up(host)
        if not addresses:
            self._lookups.pop(host, None)
            raise NoConnectionError("its host name is unknown")
        zone = await self._nearest_zone(host, addresses, context)
        if approved := [each for each in addresses if self._rule.allows(host, each, zone)]:
            return approved
        raise _refusal(host, addresses[0])

    async def check_for_proxy(self, host: str, context: RequestContext) -> None:
        """A proxy chooses among the addresses itself, and may know names that we don't."""
        if host not in context.seed_hosts:
            addresses = await self._look_up(host)
            zone = await self._nearest_zone(host, addresses, context)
            for address in addresses:
                if not self._rule.allows(host, address, zone):
                    raise _refusal(host, address)

    async def _nearest_zone(self, host: str, addresses: list[str], context: RequestContext) -> Zone:
        if host in context.seed_hosts:
            return self._zone_of_seed(host, addresses, context)
        nearest = Zone.PUBLIC
        if any(map(zone_of, addresses)):
            for seed_host in context.seed_hosts:
                found = await self._look_up(seed_host)
                # Whoever answers at any one of the seed's addresses may have led us here.
                zone = min(map(zone_of, found), default=Zone.PUBLIC)
                zone = min(zone, self._zone_of_seed(seed_host, found, context))
                nearest = max(nearest, Zone.PRIVATE if zone is Zone.LINK_LOCAL else zone)
        return nearest

    def _zone_of_seed(self, host: str, addresses: list[str], context: RequestContext) -> Zone:
        """A name keeps the zone that it was first seen in, so its DNS can't move it nearer."""
        if is_address(host):
            return zone_of(host)
        zones = set(map(zone_of, addresses)) - {Zone.LINK_LOCAL}
        return context.first_zone(host, max(zones)) if zones else Zone.PUBLIC

    async def _look_up(self, host: str) -> list[str]:
        if is_address(host):
            return [host]
        lookup, now = self._lookups.get(host), time.monotonic()
        if lookup is None or now >= lookup.expires_at:
            if len(self._lookups) >= _CACHED_HOSTS:
                self._lookups.clear()
            task = asyncio.create_task(resolve(host))
            lookup = self._lookups[host] = _Lookup(task, now + _CACHE_SECONDS)
        # Other requests may wait for the same lookup when this one times out.
        return await asyncio.shield(lookup.addresses)


async def resolve(host: str) -> list[str]:
    """The host's addresses, or none if it is unknown."""
    # As in browsers, whatever the system's resolver would say.
    name = "localhost" if host.rstrip(".").endswith(".localhost") else host
    try:
        found = await aiohttp.ThreadedResolver().resolve(name, 0, socket.AF_UNSPEC)
    except (OSError, UnicodeError):
        return []
    return [result["host"] for result in found]


def _refusal(host: str, address: str) -> PrivateAddressError:
    where = f"{host} is" if host == address else f"{host} is at {address},"
    return PrivateAddressError(f"{where} not a public address; to allow it, set PRIVATE_HOSTS")
