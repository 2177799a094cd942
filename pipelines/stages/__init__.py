"""The Scrapy item pipelines: convert, analyze, store. A user's own go between them."""

from pipelines.stages.analyze import AnalyzePipeline
from pipelines.stages.convert import ConvertPipeline, converter_of, response_headers
from pipelines.stages.store import StorePipeline, pages_stored, store_failed

PIPELINES = {
    "pipelines.stages.ConvertPipeline": 100,
    "pipelines.stages.AnalyzePipeline": 800,
    "pipelines.stages.StorePipeline": 900,
}

__all__ = [
    "PIPELINES",
    "AnalyzePipeline",
    "ConvertPipeline",
    "StorePipeline",
    "converter_of",
    "pages_stored",
    "response_headers",
    "store_failed",
]
