"""The schema: what follows from it, and segments that are older than one of its fields."""

import indexlib
from indexlib import schema
from indexlib.corpus.schema import PAGES
from indexlib.kernels._native import TextField
from indexlib.search.results import HIT_KEYWORDS, Document
from indexlib.segment import profiles, stored
from tests.support.corpora import add, page

URL = "http://a.test/kites"


def test_the_kernels_number_the_text_fields_as_the_schema_does():
    native = {field.value: field.name for field in TextField}
    assert native == dict(enumerate(field.name for field in schema.TEXT_FIELDS))


def test_the_corpus_has_every_indexed_column():
    assert set(schema.INDEXED_COLUMNS) <= set(PAGES.names)


def test_hits_and_documents_have_the_same_keyword_fields():
    keywords = {field.name for field in schema.KEYWORD_FIELDS}
    assert set(HIT_KEYWORDS) == keywords & set(Document._fields)


def test_fields_that_a_segment_lacks_are_empty(tmp_path, monkeypatch):
    add(tmp_path, page(URL, "kites", description="About", category="Toys", lang="en"))
    with monkeypatch.context() as earlier:
        keywords = [field for field in schema.KEYWORD_FIELDS if field.name != "category"]
        for module in (schema, profiles):
            earlier.setattr(module, "KEYWORD_FIELDS", keywords)
        for module in (schema, stored):
            earlier.setattr(module, "STORED_FIELDS", ("id", "url", "title", "text"))
        indexlib.build(tmp_path)
    add(tmp_path, page(URL + "2", "more kites", description="More", category="Toys"))
    indexlib.build(tmp_path)

    with indexlib.open_index(tmp_path) as index:
        answer = index.search("kites", facets=True)
        assert {hit.id: hit.category for hit in answer.hits} == {URL: "", URL + "2": "Toys"}
        assert answer.facets["category"] == {"Toys": 1}
        assert [hit.id for hit in index.search("category:toys").hits] == [URL + "2"]
        [old] = index.search("lang:en").hits
        document = index.document(old.number)
        assert (document.description, document.text) == ("", "kites")


def test_source_is_a_filter_a_facet_and_a_hit_field_but_privacy_is_none(tmp_path):
    add(
        tmp_path, page(URL, "kites", source="manual", is_private=True), page(URL + "2", "red kites")
    )
    indexlib.build(tmp_path)
    with indexlib.open_index(tmp_path) as index:
        answer = index.search("kites", facets=True)
        assert {hit.id: hit.source for hit in answer.hits} == {URL: "manual", URL + "2": ""}
        assert answer.facets["source"] == {"manual": 1} and "is_private" not in answer.facets
        assert [hit.id for hit in index.search("source:Manual").hits] == [URL]
        assert not index.search("is_private:true").hits
