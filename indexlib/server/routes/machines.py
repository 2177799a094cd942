"""Routes that programs read: monitors, browsers and other people's crawlers."""

from prometheus_client import CONTENT_TYPE_LATEST
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.routing import Route

from indexlib.errors import FreshdexError, NoIndexError
from indexlib.server.rendering import TEMPLATES
from indexlib.server.service import Service


async def health(request: Request) -> Response:
    """Answered outside the search queue: a busy server is still a healthy one."""
    try:
        version, documents = await run_in_threadpool(_served, Service.of(request))
    except NoIndexError:
        return JSONResponse({"status": "waiting", "version": None, "documents": 0})
    return JSONResponse({"status": "ok", "version": version, "documents": documents})


async def metrics(request: Request) -> Response:
    service = Service.of(request)
    try:
        version, documents = await run_in_threadpool(_served, service)
    except (FreshdexError, OSError):
        version = documents = 0
    service.metrics.version.set(version)
    service.metrics.documents.set(documents)
    service.metrics.waiting.set(service.admission.waiting)
    return Response(service.metrics.exposition(), media_type=CONTENT_TYPE_LATEST)


async def opensearch(request: Request) -> Response:
    host = request.headers.get("x-forwarded-host") or request.url.netloc
    home = f"{request.url.scheme}://{host}{Service.of(request).options.prefix}"
    description = TEMPLATES.get_template("opensearch.xml").render(home=home)
    return Response(description, media_type="application/opensearchdescription+xml")


async def robots(request: Request) -> Response:
    """Result pages are endless, and a trap for any crawler that finds them."""
    prefix = Service.of(request).options.prefix
    paths = ("/*?", "/api/", "/status")
    return PlainTextResponse("User-agent: *\n" + "".join(f"Disallow: {prefix}{p}\n" for p in paths))


def _served(service: Service) -> tuple[int, int]:
    index = service.index()
    return index.version, len(index)


ROUTES = [
    Route("/healthz", health),
    Route("/metrics", metrics),
    Route("/opensearch.xml", opensearch),
    Route("/robots.txt", robots),
]
