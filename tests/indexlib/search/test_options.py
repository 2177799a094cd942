"""The one declaration of a search's options agrees with `Index.search` and with the manual."""

import inspect
from pathlib import Path

import pytest

import indexlib
from indexlib.search.options import KEYWORDS, SEARCH_OPTIONS
from tests.support.serving import add_documents

DOCS = Path(__file__).parents[3] / "docs"


def test_each_keyword_of_search_is_declared_with_its_default():
    keywords = inspect.signature(indexlib.Index.search).parameters
    python_only = {"self", "query", "context", "deadline", "coverage"}
    defaults = {name: each.default for name, each in keywords.items() if name not in python_only}
    assert defaults == {option.name: option.default for option in KEYWORDS}


def test_the_manual_names_each_option():
    api = (DOCS / "serving.md").read_text("utf-8")
    assert [option.name for option in SEARCH_OPTIONS if f"`{option.name}`" not in api] == []


def test_python_has_lower_bounds_but_no_upper_ones(tmp_path):
    add_documents(tmp_path, [{"id": "a", "text": "a red kite"}])
    with indexlib.open_index(tmp_path) as index:
        assert index.search("kite", k=0).hits == []
        assert len(index.search("kite", k=10**30, per_site=10**30).hits) == 1
        assert index.count_visible() == 1
        wrong = [("k", -1), ("k", None), ("offset", "1"), ("per_site", 0), ("ranking", "best")]
        for name, value in wrong:
            with pytest.raises(indexlib.UsageError, match=f"^{name} is"):
                index.search("kite", **{name: value})
