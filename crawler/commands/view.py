"""`scrapy view`: our `fetch`, with the page shown in a browser."""

from scrapy.commands import view

from crawler.commands import fetch


class Command(fetch.Command, view.Command):
    pass
