"""Scrapy's downloader without its own queues and delays: the frontier has kept those."""

import time
from functools import partial

from scrapy import Request
from scrapy.core.downloader import Downloader
from scrapy.http import Response

from crawler.protocols.errors import PrivateAddressError
from crawler.spiders.web import crawl_of
from crawler.worker.visit import Exchange, NotOurTurn, Trip, trip_of


class DirectDownloader(Downloader):
    """Sends each request once its host's turn has come, and tells the host how it went."""

    async def _enqueue_request(self, request: Request) -> Response:
        trip = trip_of(request)
        if trip is None:  # made by someone else's component
            return await self.handlers.download_request_async(request)
        await crawl_of(self.crawler).hosts.take_turn(trip.visit)
        return await self._send(request, trip)

    async def _send(self, request: Request, trip: Trip) -> Response:
        hosts = crawl_of(self.crawler).hosts
        # Connecting takes time, in which the process may be paused past its lease.
        request.meta["download_guard"] = partial(hosts.confirm_turn, trip.visit)
        started = time.monotonic()
        try:
            response = await self.handlers.download_request_async(request)
        except (PrivateAddressError, NotOurTurn):
            raise  # nothing was sent
        except Exception as error:
            trip.exchange = Exchange(time.monotonic() - started)
            hosts.failed(trip.visit, error)
            raise
        seconds = time.monotonic() - started
        trip.exchange = Exchange.of(response, seconds)
        hosts.answered(trip.visit, trip.exchange, request.meta.get("download_latency", seconds))
        return response
