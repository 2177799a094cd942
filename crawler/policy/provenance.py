"""Which seeds bring a URL into the crawl."""

from crawler.policy.scope import Folders, domain_of, host_of

_SEEDS_PER_DOMAIN = 8  # each may cost a DNS lookup


class _Roots:
    """Root URLs, each with its seed, searched as a scope of this kind would."""

    def __init__(self, kind: str) -> None:
        self._kind = kind
        self.folders: Folders[str] = Folders()
        self._groups: dict[str, dict[str, str]] = {}  # domain or host -> a seed's host -> the seed

    def add(self, root: str, seed: str) -> None:
        self.folders.add(root, seed)
        if self._kind in ("domain", "web"):
            seeds = self._groups.setdefault(self._group_of(root), {})
            if len(seeds) < _SEEDS_PER_DOMAIN:
                seeds[host_of(seed)] = seed

    def seeds_of_site(self, url: str) -> list[str]:
        if seed := self.folders.first_on_site(url):
            return [seed]
        return list(self._groups.get(self._group_of(url), {}).values())

    def _group_of(self, url: str) -> str:
        return domain_of(url) if self._kind == "domain" else host_of(url)


class Provenance:
    """A seed that holds a URL itself comes before one that was redirected there."""

    def __init__(self, kind: str) -> None:
        self._kind = kind
        self._seeds, self._redirects = _Roots(kind), _Roots(kind)

    def add_seed(self, seed: str) -> None:
        self._seeds.add(seed, seed)

    def add_root(self, root: str, seed: str) -> None:
        self._redirects.add(root, seed)

    def seeds_of_site(self, url: str) -> list[str]:
        """For what belongs to a whole site, such as its robots.txt."""
        return self._seeds.seeds_of_site(url) or self._redirects.seeds_of_site(url)

    def seed_holding(self, url: str) -> str | None:
        """The seed whose folder holds the URL most closely."""
        return self._seeds.folders.closest(url)

    def seeds_of_page(self, url: str) -> list[str]:
        if self._kind == "prefix" and (
            seed := self.seed_holding(url) or self._redirects.folders.closest(url)
        ):
            return [seed]
        return self.seeds_of_site(url)
