"""A Scrapy extension that invents DNS answers, and makes every connection go to 127.0.0.1.

$FAKE_DNS maps names to lists of answers, of which the last stays. No other name is known.
"""

import json
import os
import socket

import aiohappyeyeballs

from crawler.protocols import resolving


def fake_dns(**answers):
    """The keywords for a crawl. `a_b=` stands for the name a.b.test."""
    names = {
        f"{name.replace('_', '.')}.test": [given] if isinstance(given, str) else given
        for name, given in answers.items()
    }
    return {
        "EXTENSIONS": json.dumps({f"{__name__}.FakeDns": 0}),
        "environment": {"FAKE_DNS": json.dumps(names), "no_proxy": "*"},
    }


class FakeDns:
    def __init__(self):
        answers = json.loads(os.environ["FAKE_DNS"])
        connect = aiohappyeyeballs.start_connection

        async def resolve(host):
            turns = answers.get(host, [""])
            return (turns.pop(0) if len(turns) > 1 else turns[0]).split()

        async def connect_to_loopback(addr_infos, **options):
            port = addr_infos[0][4][1]
            loopback = socket.AF_INET, socket.SOCK_STREAM, 0, "", ("127.0.0.1", port)
            return await connect([loopback], **options)

        resolving.resolve = resolve
        resolving._CACHE_SECONDS = 0
        aiohappyeyeballs.start_connection = connect_to_loopback
