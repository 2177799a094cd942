"""Converter: detects a page's type, and converts it in this process or in a worker."""

import asyncio
import gzip
import io
import zlib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pkgutil import resolve_name
from typing import NamedTuple, Self

from selectolax.lexbor import LexborHTMLParser, SelectolaxError

from indexlib.errors import UsageError
from indexlib.sketches import fingerprint, sketch
from pipelines.batching import wait_for_batch
from pipelines.convert.directives import apply_headers
from pipelines.convert.formats import FORMATS, Format, run_converter
from pipelines.convert.language import language_of
from pipelines.convert.options import ConvertOptions
from pipelines.convert.parsing_cost import is_heavy
from pipelines.convert.pool import WorkerPool
from pipelines.convert.sniff import file_name, label_of, sniff
from pipelines.convert.spacing import one_line
from pipelines.convert.titles import download_name, first_line
from pipelines.document import Document, Source

MAX_UNZIPPED_BYTES = 100 * 1024 * 1024
MAX_TITLE_CHARACTERS = 500
MAX_DESCRIPTION_CHARACTERS = 2000


class _Job(NamedTuple):
    source: Source
    content_type: str
    format: Format | None
    needs_worker: bool = False
    problem: str | None = None


class Converter:
    """Converts pages of any format. A bad file never raises: it gives a `problem`."""

    def __init__(self, options: ConvertOptions | None = None) -> None:
        self._options = options = options or ConvertOptions()
        _check(options)
        self._plugged_in = {
            kind.lower(): _plugged_in_format(path) if path else None
            for kind, path in options.converters.items()
        }
        self._pool = WorkerPool(options)
        self._threads = ThreadPoolExecutor(options.workers, "convert")
        # Freeing one large block makes glibc keep freed memory. Otherwise each page's tree is
        # given back to the system and faulted in again, which more than doubles parsing time.
        bytes(16 * 1024 * 1024)

    def convert(self, source: Source) -> Document:
        return self._run(self._job(source))

    def convert_as(self, content_type: str, source: Source) -> Document:
        """Like `convert`, for bytes whose type is known."""
        chosen = FORMATS[content_type]
        return self._run(_Job(source, content_type, chosen, chosen.is_isolated))

    async def convert_async(self, source: Source) -> Document:
        """Like `convert`, but doesn't block the event loop while a worker process runs."""
        job = self._job(source)
        if job.needs_worker:
            return await asyncio.get_running_loop().run_in_executor(self._threads, self._run, job)
        await wait_for_batch()
        document = self._read(job)
        await wait_for_batch()
        return self._complete(job, document)

    def version_for(self, source: Source) -> str | None:
        """What the `converter` column would hold if these bytes were converted now."""
        chosen = self._job(source).format
        return chosen.converter if chosen else None

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        self._pool.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _job(self, source: Source) -> _Job:
        content_type = sniff(source)
        if content_type == "application/gzip":
            try:
                source = _unzipped(source)
            except (OSError, EOFError, zlib.error) as error:
                return _Job(source, content_type, None, problem=f"it can't be unzipped: {error}")
            content_type = sniff(source)
        chosen = FORMATS.get(content_type)
        if self._plugged_in:
            kinds = (file_name(source).suffix.lower(), label_of(source), content_type)
            # A label is believed only where it names a type that we can't tell by its bytes.
            for kind in kinds:
                if kind in self._plugged_in and (kind == content_type or kind not in FORMATS):
                    chosen = self._plugged_in[kind]
                    content_type = kind if "/" in kind else content_type
                    break
        if chosen is None:
            return _Job(source, content_type, None, problem=f"no converter for {content_type}")
        return _Job(source, content_type, chosen, chosen.is_isolated or is_heavy(source.body))

    def _run(self, job: _Job) -> Document:
        return self._complete(job, self._read(job))

    def _read(self, job: _Job) -> Document:
        if job.format is None:
            return Document(content_type=job.content_type, noindex=True, problem=job.problem)
        if job.needs_worker:
            return self._pool.convert(job.format.function, job.source)
        return run_converter(job.format.function, job.source, self._options)

    def _complete(self, job: _Job, document: Document) -> Document:
        if job.format is None:
            return document
        document.content_type = document.content_type or job.content_type
        document.filetype = (
            document.filetype or job.format.filetype or file_name(job.source).suffix[1:].lower()
        )
        document.converter = job.format.converter
        document.selectors = job.source.selectors or self._options.selectors
        apply_headers(document, job.source, self._options.robot_name)
        document.lang = document.lang or job.source.headers.get("content-language")
        withhold_title(document, job.source)
        return finished(document)


def finished(document: Document, *, needs_sketch: bool = True) -> Document:
    """Add what follows from the text: language, fingerprint and sketch."""
    document.title = one_line(document.title[:MAX_TITLE_CHARACTERS])
    document.description = one_line(document.description[:MAX_DESCRIPTION_CHARACTERS])
    document.lang = language_of(document.text or document.title, document.lang)
    if document.text:
        document.fingerprint = fingerprint(document.title, document.text)
    if document.text and needs_sketch:
        document.sketch = sketch(document.title, document.text, document.link_characters)
    return document


def withhold_title(document: Document, source: Source) -> None:
    """Use the file's name if the title is just the text's first line, and too long a snippet."""
    if document.max_snippet is None or len(document.title) <= document.max_snippet:
        return
    is_stated = document.filetype == "html" or document.title in document.headings
    if not is_stated and document.title == first_line(document.text):
        document.title = download_name(source)


def _unzipped(source: Source) -> Source:
    with gzip.GzipFile(fileobj=io.BytesIO(source.body)) as stream:
        body = stream.read(MAX_UNZIPPED_BYTES + 1)
    if len(body) > MAX_UNZIPPED_BYTES:
        raise OSError(f"it expands to more than {MAX_UNZIPPED_BYTES >> 20} MB")
    return replace(source, body=body)


def _plugged_in_format(path: str) -> Format:
    try:
        function = resolve_name(path)
    except (ImportError, AttributeError, ValueError) as error:
        raise UsageError(
            f"CONVERTERS names {path!r}, which can't be imported ({error}). "
            "Give a function as package.module.name, in a folder on PYTHONPATH."
        ) from error
    return Format("", path, str(getattr(function, "version", 1)), is_isolated=True)


def _check(options: ConvertOptions) -> None:
    selectors = {
        "CONTENT_SELECTOR": options.content_selector,
        "BOILERPLATE_SELECTOR": options.boilerplate_selector,
    }
    for name, selector in selectors.items():
        try:
            LexborHTMLParser("").css(selector or "*")
        except SelectolaxError as error:
            raise UsageError(
                f"{name} is {selector!r}, which isn't a CSS selector such as 'div.post, #main'."
            ) from error
