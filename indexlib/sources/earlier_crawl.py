"""The mark that `freshdex.toml` has been given the sites that release 0.1.0 crawled.

Once it is there, a site that the file lacks was left out on purpose.
"""

from indexlib.storage.store import Store

_FOLDER = "upgrades"
_MARK = f"{_FOLDER}/sources"  # an empty file


def has_earlier_crawl(store: Store) -> bool:
    return _MARK in store.list(_FOLDER)


def mark_earlier_crawl(store: Store) -> None:
    store.write(_MARK, [])
