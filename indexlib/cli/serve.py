"""`serve`: the search page and the API."""

import argparse
import os
import re
import sys
from dataclasses import replace

from indexlib.errors import UsageError
from indexlib.server.app import create_app
from indexlib.server.crawl_view import CrawlView
from indexlib.server.hosts import HOSTS_VARIABLE, host_pattern
from indexlib.server.options import ServerOptions
from indexlib.server.running import (
    DEFAULT_PORT,
    address_of,
    listen,
    open_service,
    run_workers,
    stoppable_server,
)
from indexlib.sources.current import CurrentConfig

SHORTEST_TOKEN = 16


def configure(parser: argparse.ArgumentParser) -> None:
    add_server_arguments(parser)
    parser.add_argument(
        "--cluster", metavar="ADDRESS", help="search on a Dask scheduler's workers, or local:N"
    )
    parser.add_argument(
        "--replicas", type=int, default=1, metavar="R", help="copies of each shard (default: 1)"
    )


def add_server_arguments(parser: argparse.ArgumentParser) -> None:
    """The arguments that `freshdex up` has too."""
    add = parser.add_argument
    add("--host", default="127.0.0.1", help="the address to listen on (default: 127.0.0.1)")
    add("--port", type=int, help=f"the port (default: {DEFAULT_PORT}, or the next free one)")
    add("--workers", type=int, default=1, metavar="N", help="server processes (default: 1)")
    add(
        "--allowed-hosts",
        action="append",
        default=[],
        metavar="NAMES",
        help="answer to these names too, besides localhost, this machine's name and IP addresses; "
        f"may be repeated, or set in {HOSTS_VARIABLE}",
    )
    add("--prefix", default="", metavar="PATH", help="the path that a reverse proxy serves us at")
    add(
        "--trusted-proxies",
        default=ServerOptions.trusted_proxies,
        metavar="ADDRESSES",
        help="whose X-Forwarded-For and -Proto to believe (default: %(default)s)",
    )
    add(
        "--cors",
        action="append",
        default=[],
        metavar="ORIGIN",
        help="let this origin's pages call the API; may be repeated",
    )
    add("--no-logs", action="store_true", help="keep no query and click logs")
    add(
        "--deadline",
        type=float,
        default=ServerOptions.deadline,
        metavar="SECONDS",
        help="the time that a query may take, waiting included (default: %(default)s)",
    )


def server_options(
    arguments: argparse.Namespace, cluster: str | None = None, replicas: int = 1
) -> ServerOptions:
    workers = arguments.workers
    if arguments.port is not None and not 0 <= arguments.port <= 65535:
        raise UsageError("--port must be from 0 to 65535")
    if not 0 < arguments.deadline <= 3600:
        raise UsageError("--deadline must be above 0, and at most 3600 seconds")
    if workers < 1 or replicas < 1:
        raise UsageError("--workers and --replicas must be at least 1")
    if workers > 1 and (cluster or "").startswith("local:"):
        raise UsageError("each of --workers would start its own local cluster; use one of the two")
    options = ServerOptions(
        data=arguments.data,
        workers=workers,
        prefix=_prefix(arguments.prefix),
        allowed_hosts=_allowed_hosts(arguments),
        cors_origins=tuple(_origin(one) for given in arguments.cors for one in given.split(",")),
        trusted_proxies=arguments.trusted_proxies,
        keep_logs=not arguments.no_logs,
        deadline=arguments.deadline,
        cluster=cluster,
        replicas=replicas,
    )
    if token := _admin_token():
        return replace(options, admin_token=token)
    return replace(options, has_sign_in_link=True)


def announce(address: str, options: ServerOptions) -> None:
    """Print where the server is and, if no admin token was set, how to sign in."""
    print(f"Serving at {address}/", flush=True)
    if options.has_sign_in_link:
        link = f"{address}/status/sign-in?token={options.admin_token}"
        print(f"Sign in as the operator, to see private pages too: {link}", flush=True)


def run(arguments: argparse.Namespace, crawl: CrawlView | None = None) -> int:
    options = server_options(arguments, arguments.cluster, arguments.replicas)
    options = replace(options, crawl=crawl)
    CurrentConfig(options.data).checked()
    with listen(arguments.host, arguments.port) as listener:
        service = open_service(options)
        announce(address_of(listener, options.prefix), options)
        if not service.has_index:
            print(
                f"There is no index in {options.data} yet. The server takes it up as soon as "
                "`freshdex build` has made one.",
                file=sys.stderr,
            )
        if options.workers == 1:
            stoppable_server(create_app(service), options).run([listener])
        else:
            service.close()
            run_workers(options, listener)
    return 0


def _admin_token() -> str | None:
    token = os.environ.get("FRESHDEX_ADMIN_TOKEN", "").strip()
    if 0 < len(token) < SHORTEST_TOKEN:
        raise UsageError(
            f"FRESHDEX_ADMIN_TOKEN is too short: it needs {SHORTEST_TOKEN} characters or more. "
            "Make one with: export FRESHDEX_ADMIN_TOKEN=$(openssl rand -hex 24)"
        )
    return token or None


def _allowed_hosts(arguments: argparse.Namespace) -> tuple[str, ...]:
    given = " ".join([*arguments.allowed_hosts, os.environ.get(HOSTS_VARIABLE, "")])
    return (arguments.host.lower(), *map(host_pattern, given.replace(",", " ").split()))


def _prefix(typed: str) -> str:
    prefix = f"/{typed.strip('/')}".rstrip("/")
    if not re.fullmatch(r"(/[\w~-][\w.~-]*)*", prefix, re.ASCII):
        raise UsageError(f"--prefix must be a plain path such as /search, not {typed}")
    return prefix


def _origin(typed: str) -> str:
    origin = typed.strip().rstrip("/").lower()
    if not re.fullmatch(r"\*|https?://[^/\s]+", origin):
        raise UsageError(f"--cors takes an origin such as https://example.org, or *; not {typed}")
    return origin
