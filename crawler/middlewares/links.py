"""Keeps the pages that a user's own spider reads from leading it to files or private addresses."""

from typing import Any

from scrapy import Request
from scrapy.http import Response
from scrapy.spidermiddlewares.base import BaseSpiderMiddleware

from crawler.middlewares.credentials import has_credentials
from crawler.protocols.context import CONTEXT_KEY, context_of
from pipelines.items import PageItem


class LinkContextMiddleware(BaseSpiderMiddleware):
    """A callback's request may reach only what its start request may, as if that were a seed."""

    def get_processed_request(self, request: Request, response: Response | None) -> Request | None:
        if response is None or response.request is None:
            return request
        if request.url.lower().startswith("file:") and not response.url.startswith("file:"):
            return None
        request.meta[CONTEXT_KEY] = context_of(response.request)
        return request

    def get_processed_item(self, item: Any, response: Response | None) -> Any:
        """A page from a response that needed credentials is private."""
        if isinstance(item, PageItem) and response and response.request:
            item.is_private |= has_credentials(response.request)
        return item
