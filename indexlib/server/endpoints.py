"""The two kinds of entry in the table of routes: an endpoint, and an operation of the JSON API."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from typing import Any

import msgspec
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from indexlib.parameters import Parameter
from indexlib.server.auth import SignInRequiredError, bearer_token
from indexlib.server.service import Service


class Access(Enum):
    """Who may use an endpoint."""

    PUBLIC = auto()  # anyone, who gets only the pages that they may read
    ADMIN_TOKEN = auto()  # the bearer token alone, so that no other site can use a browser's cookie
    ADMIN_PAGE = auto()  # the bearer token or a session; others get the sign-in page
    ADMIN_FORM = auto()  # a session, with its CSRF token in the form


@dataclass(frozen=True)
class Endpoint:
    """A method and a path, whose handler takes the request and returns a response."""

    method: str
    path: str
    handler: Callable[..., Awaitable[Any]]
    access: Access

    async def respond(self, request: Request) -> Response:
        """Identify the reader, check access, and then call the handler."""
        service = Service.of(request)
        reader = request.state.reader = await service.readers.identify(request)
        has_admin_token = reader.is_operator and bearer_token(request) is not None
        if self.access is Access.ADMIN_TOKEN and not has_admin_token:
            reason = "send the admin token as the header `Authorization: Bearer TOKEN`"
            raise HTTPException(401, reason, {"WWW-Authenticate": "Bearer"})
        if self.access is Access.ADMIN_PAGE and not reader.is_operator:
            raise SignInRequiredError
        if self.access is Access.ADMIN_FORM:
            await service.auth.require_own_form(request)
        return await self._call(request)

    async def _call(self, request: Request) -> Response:
        response: Response = await self.handler(request)
        return response


@dataclass(frozen=True, kw_only=True)
class Operation(Endpoint):
    """An endpoint that /openapi.json describes.

    The handler gets each parameter's value as a keyword. It returns an `answer`, which is sent as
    JSON; or a response of its own. With neither `answer` nor `other_media` it returns None, a 204.
    """

    name: str
    summary: str
    parameters: Sequence[Parameter] = ()
    answer: Any = None  # a NamedTuple or a TypedDict, or a union of them
    other_media: Mapping[str, type] = field(default_factory=dict)  # by media type
    errors: Sequence[int] = ()  # statuses besides those that follow from `parameters` and `access`

    async def _call(self, request: Request) -> Response:
        given: dict[str, list[str]] = {name: [] for name in self._required}
        for name, text in request.query_params.multi_items():
            given.setdefault(name, []).append(text)
        values = self._defaults.copy()
        for name, texts in given.items():
            if parameter := self._by_name.get(name):
                values[name] = parameter.parse(texts)
        answer = await self.handler(request, **values)
        if answer is None:
            return Response(status_code=204)
        if isinstance(answer, Response):
            return answer
        if not isinstance(answer, dict):
            answer = answer.to_json() if hasattr(answer, "to_json") else answer._asdict()
        return Response(msgspec.json.encode(answer), media_type="application/json")

    @cached_property
    def _by_name(self) -> dict[str, Parameter]:
        return {each.name: each for each in self.parameters}

    @cached_property
    def _required(self) -> list[str]:
        return [each.name for each in self.parameters if each.required]

    @cached_property
    def _defaults(self) -> dict[str, Any]:
        return {each.name: each.parse(()) for each in self.parameters if not each.required}
