"""The ASGI application."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

from starlette.applications import Starlette
from starlette.middleware.cors import CORSMiddleware
from starlette.routing import BaseRoute, Mount
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from indexlib.server.failures import HANDLERS
from indexlib.server.middleware import Envelope
from indexlib.server.rendering import STATIC
from indexlib.server.routes import admin, api, machines, pages, personal
from indexlib.server.service import Service


def create_app(service: Service, more_routes: Sequence[BaseRoute] = ()) -> ASGIApp:
    """The application closes `service` when it shuts down."""

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        try:
            yield
        finally:
            service.close()

    routes = [
        *api.ROUTES,
        *pages.ROUTES,
        *personal.ROUTES,
        *machines.ROUTES,
        *admin.ROUTES,
        *more_routes,
        Mount("/static", StaticFiles(directory=STATIC)),
    ]
    site = Starlette(routes=routes, exception_handlers=HANDLERS, lifespan=lifespan)
    site.state.service = service
    site.state.prefix = service.options.prefix
    app: ASGIApp = site
    if origins := service.options.cors_origins:
        app = CORSMiddleware(app, origins, ["GET", "POST"], expose_headers=["Retry-After"])
    return Envelope(app, service.options, service.metrics)
