"""How a server is set up."""

import secrets
from dataclasses import dataclass, field

from indexlib.server.crawl_view import CrawlView
from indexlib.server.supervision import SharedStatus


@dataclass(frozen=True)
class ServerOptions:
    """The settings of a server. They are plain values, since each worker process gets a copy."""

    data: str
    workers: int = 1
    workers_folder: str | None = None  # temporary, for what several workers share
    prefix: str = ""  # "" or "/path", with no slash at the end
    allowed_hosts: tuple[str, ...] = ()  # as hosts.host_pattern gives them
    cors_origins: tuple[str, ...] = ()
    trusted_proxies: str = "127.0.0.1,::1"
    keep_logs: bool = True
    deadline: float = 2.0
    cluster: str | None = None
    replicas: int = 1
    crawl: CrawlView | None = None  # under the `freshdex` command, which has the crawler
    supervisor: SharedStatus | None = None  # under `freshdex up`
    # While `data` is the demo's folder: the user's own, in which a source is added.
    own_data: str | None = None
    admin_token: str = field(default_factory=lambda: secrets.token_hex(24), repr=False)
    has_sign_in_link: bool = False  # the operator set no token, so this one lasts for one run
    # Lives in memory alone, so nobody can work an address out of a logged pseudonym.
    pseudonym_key: bytes = field(default_factory=lambda: secrets.token_bytes(32), repr=False)

    @property
    def home(self) -> str:
        """The data folder for the sessions and for edits to the sources, even during the demo."""
        return self.own_data or self.data
