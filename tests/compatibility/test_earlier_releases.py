"""If one of these fails, users of an earlier release would be hurt. See CONTRIBUTING.md."""

import json
import shutil
from datetime import datetime

import pytest

import indexlib
from indexlib.takedowns.visible import read_corpus
from tests.compatibility import birds, company
from tests.compatibility.birds import HOME
from tests.compatibility.facts import QUESTIONS, RELEASES, ask, copy_of, found, searches
from tests.compatibility.interface import interface

first_release_only = pytest.mark.parametrize("release", RELEASES[:1], ids=lambda path: path.name)


@pytest.fixture(params=RELEASES, ids=lambda path: path.name)
def release(request):
    return request.param


@pytest.fixture
def data(release, tmp_path):
    return copy_of(release, tmp_path)


@pytest.fixture
def answers(release):
    return json.loads((release / "answers.json").read_bytes())


def test_there_is_a_release_to_test():
    assert RELEASES


def test_nothing_public_was_renamed_or_removed(tmp_path):
    lists = [(release / "interface.txt").read_text("utf-8").splitlines() for release in RELEASES]
    promised = {line for lines in lists for line in lines}
    assert sorted(promised - interface(copy_of(RELEASES[-1], tmp_path))) == []


@pytest.mark.parametrize("question", QUESTIONS)
def test_its_data_gives_the_same_answers(data, answers, question):
    if question not in answers:
        pytest.skip("that release was not asked this")
    assert QUESTIONS[question](data) == answers[question]


@pytest.mark.parametrize("query", ["valley <=>", "--valley", "$valley", '"valley :="'])
def test_its_index_ignores_the_symbols_that_it_lacks(data, answers, query):
    assert found(data, query) == answers["search"]["valley"]


@pytest.mark.parametrize("release", RELEASES[1:], ids=lambda path: path.name)
def test_its_company_folder_says_the_same_before_and_after_a_build(release, tmp_path):
    said = json.loads((release / "company.json").read_bytes())
    data = shutil.copytree(release / "company", tmp_path / "data")
    assert company.answers(data) == said
    assert indexlib.build(data).warnings == []
    assert company.answers(data) == said


def test_its_files_pass_the_check(data):
    assert ask(data, "check")["problems"] == []


def test_its_crawl_resumes_and_its_index_grows(data, answers):
    queued = {HOME + path for path, verdict in answers["why"].items() if verdict == "queued"}
    with birds.serving(birds.LATER) as site:
        birds.crawl(data, site)
    assert queued and set(site.paths) - {HOME + "robots.txt", HOME + "sitemap.xml"} == queued

    report = indexlib.build(data)
    assert (report.version, report.warnings) == (3, [])
    assert found(data, "waterfowl") == [HOME + path for path in birds.LAKES]
    assert found(data, "valley") == answers["search"]["valley"]
    assert ask(data, "check")["problems"] == []


@first_release_only
def test_the_next_build_replaces_its_index_though_the_corpus_is_unchanged(data, answers):
    report = indexlib.build(data)
    assert (report.published, report.warnings) == (True, [])
    assert report.indexed >= report.documents
    assert searches(data) == answers["search"]
    assert not indexlib.build(data).published


@first_release_only
def test_it_sorts_by_time_before_and_after_the_next_build(data):
    fetched = {row["id"]: row["fetched_at"] for row in read_corpus(data).to_pylist()}
    with indexlib.open_index(data) as index:
        by_date, by_change = (index.search("", 100, sort=sort).hits for sort in ("date", "changed"))
    assert by_date == by_change and {hit.changed for hit in by_change} == {None}
    indexlib.build(data)
    with indexlib.open_index(data) as index:
        hits = index.search("", 100, sort="changed").hits
    times = [datetime.fromisoformat(hit.changed) for hit in hits]
    assert times == sorted(times, reverse=True) and len(times) == len(by_date) > 0
    assert all(
        abs(t - fetched[h.id]).total_seconds() < 0.001 for t, h in zip(times, hits, strict=True)
    )


def test_its_pages_are_revisited_conditionally(data):
    with birds.serving(birds.LATER) as site:
        birds.crawl(data, site, "-a", "mode=refresh")
    assert site.asked(HOME + "kite")[0].headers["If-None-Match"]
    assert ask(data, "why", HOME + "kite")["fetches"][-1]["outcome"] == "unchanged"


def test_it_rolls_back_and_restores(data, answers):
    ask(data, "rollback")
    assert searches(data) == answers["search of version 1"]
    ask(data, "restore", HOME + "secret")
    assert found(data, "hoopoe") == [HOME + "secret"]


def test_its_corpus_is_compacted_and_indexed_afresh(data, answers):
    ask(data, "compact")
    indexlib.build(data, full=True)
    assert QUESTIONS["corpus"](data) == answers["corpus"]
    assert searches(data) == answers["search"]
