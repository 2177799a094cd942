"""The `freshdex` command: the crawler's commands, and all of indexlib's.

Nothing else is imported here, so that `freshdex search` starts as quickly as indexlib's own.
"""

from collections.abc import Sequence

from indexlib import cli

COMMANDS: cli.Commands = {
    "up": ("crawler.cli.up", "Crawl, build and serve, all at once"),
    "crawl": ("crawler.cli.crawl", "Fetch sites into the corpus"),
    "sources": ("crawler.cli.sources", "List the sources, with their pages and problems"),
    "report": ("crawler.cli.report", "Show what the crawl found, and how fresh it is"),
    "why": ("crawler.cli.why", "Say why a page is, or is not, in the index"),
    "analysis": (
        "pipelines.cli.analysis",
        "Sum up what the analyzers found, and list broken links",
    ),
    "reconvert": ("pipelines.cli.reconvert", "Convert stored pages again"),
    **cli.COMMANDS,
    "serve": ("crawler.cli.serve", cli.COMMANDS["serve"][1]),
}


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit status."""
    return cli.main(argv, COMMANDS, "freshdex")
