"""The Scrapy item pipelines: convert, analyze, store. A user's own go between them."""

from pipelines.stages.analyze import AnalyzePipeline
from pipelines.stages.convert import ConvertPipeline, converter_of, response_headers
from pipelines.stages.store import StorePipeline, rows_durable, store_failed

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
    "response_headers",
    "rows_durable",
    "store_failed",
]
