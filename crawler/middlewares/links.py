"""Keeps the pages that a user's own spider reads from leading it to files or private addresses."""

from scrapy import Request
from scrapy.http import Response
from scrapy.spidermiddlewares.base import BaseSpiderMiddleware

from crawler.protocols.context import CONTEXT_KEY, context_of


class LinkContextMiddleware(BaseSpiderMiddleware):
    """A callback's request may reach only what its start request may, as if that were a seed."""

    def get_processed_request(self, request: Request, response: Response | None) -> Request | None:
        if response is None or response.request is None:
            return request
        if request.url.lower().startswith("file:") and not response.url.startswith("file:"):
            return None
        request.meta[CONTEXT_KEY] = context_of(response.request)
        return request
