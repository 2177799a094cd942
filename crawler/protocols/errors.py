"""How a download can fail. Each message is fit for the fetch log: it holds no credentials."""

from scrapy.exceptions import DownloadFailedError


class DownloadError(Exception):
    pass


class NoAnswerError(DownloadError, DownloadFailedError):
    """Worth another try. Scrapy's retry and cache middlewares know it by its second base."""


class NoConnectionError(NoAnswerError):
    """Nothing speaks this protocol at this host and port."""


class BrokenAnswerError(NoAnswerError):
    """The host answered, but with headers or a compressed body that can't be read."""


class TooLargeError(DownloadError):
    pass


class PrivateAddressError(DownloadError):
    """Nothing was sent."""


def describe(error: BaseException) -> str:
    return str(error) if isinstance(error, DownloadError) else f"{type(error).__name__}: {error}"
