"""Takes the pages that are under way through a crawl's steps together.

One page's whole path has more code and data than a processor's caches hold. If each page waits
for the others before a step, that step's code is loaded once for all of them. That saves more than
a tenth of a crawl's CPU time.
"""

import types
from collections.abc import Generator


@types.coroutine
def wait_for_batch() -> Generator[None, None, None]:
    """Let every other task that is ready run first. This takes one turn of the event loop."""
    yield
