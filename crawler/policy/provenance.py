"""Which seeds bring a URL into the crawl."""

from indexlib.sources.scope import Folders, domain_of, host_of

_SEEDS_PER_GROUP = 8  # each may cost a DNS lookup


class _Roots:
    """Root URLs, each with its seed, searched as the seeds' scopes would."""

    def __init__(self) -> None:
        self.folders: Folders[str] = Folders()
        self._domains: dict[str, dict[str, str]] = {}  # domain -> a seed's host -> the seed
        self._hosts: dict[str, dict[str, str]] = {}  # the same by host, on any port

    def add(self, root: str, seed: str, scope: str) -> None:
        self.folders.add(root, seed)
        if scope == "domain":
            seeds = self._domains.setdefault(domain_of(root), {})
        elif scope == "web":
            seeds = self._hosts.setdefault(host_of(root), {})
        else:
            return
        if len(seeds) < _SEEDS_PER_GROUP:
            seeds[host_of(seed)] = seed

    def seeds_of_site(self, url: str) -> list[str]:
        if seed := self.folders.first_on_site(url):
            return [seed]
        in_domain = self._domains and self._domains.get(domain_of(url))
        return list((in_domain or self._hosts.get(host_of(url), {})).values())


class Provenance:
    """A seed that holds a URL itself comes before one that was redirected there."""

    def __init__(self) -> None:
        self._seeds, self._redirects = _Roots(), _Roots()

    def add_seed(self, seed: str, scope: str = "host") -> None:
        self._seeds.add(seed, seed, scope)

    def add_root(self, root: str, seed: str, scope: str) -> None:
        self._redirects.add(root, seed, scope)

    def seeds_of_site(self, url: str) -> list[str]:
        """For what belongs to a whole site, such as its robots.txt."""
        return self._seeds.seeds_of_site(url) or self._redirects.seeds_of_site(url)

    def seed_holding(self, url: str) -> str | None:
        """The seed whose folder holds the URL most closely."""
        return self._seeds.folders.closest(url)

    def seeds_of_page(self, url: str) -> list[str]:
        """For a page under scope=prefix."""
        seed = self.seed_holding(url) or self._redirects.folders.closest(url)
        return [seed] if seed else self.seeds_of_site(url)
