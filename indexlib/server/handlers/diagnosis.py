"""The operator's pages that say what became of a URL, and which links are broken."""

import math

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response

from indexlib.errors import FreshdexError
from indexlib.server.forms import Form
from indexlib.server.operator_page import operator_page
from indexlib.server.service import Service

LINKS_PER_PAGE = 50


async def why(request: Request) -> Response:
    url, crawl = Form(request.query_params).text("url").strip(), Service.of(request).options.crawl
    try:
        report = await run_in_threadpool(crawl.why, url) if crawl and url else None
    except FreshdexError as error:
        return await operator_page(request, "why.html", url=url, error=error)
    return await operator_page(
        request, "why.html", url=report.url if report else url, report=report
    )


async def broken_links(request: Request) -> Response:
    given, crawl = Form(request.query_params), Service.of(request).options.crawl
    name = given.text("name")
    targets = await run_in_threadpool(crawl.broken_links, name or None) if crawl else ()
    pages = max(1, math.ceil(len(targets) / LINKS_PER_PAGE))
    page = min(given.number("page", 1), pages)
    return await operator_page(
        request,
        "broken_links.html",
        name=name,
        total=len(targets),
        targets=targets[(page - 1) * LINKS_PER_PAGE : page * LINKS_PER_PAGE],
        page=page,
        pages=pages,
    )
