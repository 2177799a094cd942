from types import SimpleNamespace

import pytest

from crawler.supervisor import indexing, task
from crawler.supervisor.channel import ChildState
from indexlib.maintenance.removal import restore, take_down
from indexlib.server.supervision import TaskStatus
from indexlib.storage import open_store
from tests.support.corpora import add, page


class Schedule:
    """Runs `Indexing` on a clock of its own, with jobs that only take time."""

    def __init__(self, data, monkeypatch, watches):
        self.data, self.now, self.jobs = data, 0.0, []
        clock = SimpleNamespace(monotonic=lambda: self.now, time=lambda: self.now)
        monkeypatch.setattr(indexing, "time", clock)
        monkeypatch.setattr(task, "time", clock)
        monkeypatch.setattr(task, "Child", self._child)
        tasks = (task.SupervisedTask(name, TaskStatus(), {}) for name in ("build", "compaction"))
        self.indexing = indexing.Indexing(*tasks, str(data), open_store(data), watches)

    def after(self, wait, *, changes=False, takes=1):
        """The jobs that start after so many seconds."""
        if changes:
            add(self.data, page(f"http://a.test/{self.now}"))
        self.now, self.jobs = self.now + wait, []
        self.indexing.start_if_due(SimpleNamespace(sources=()), may_compact=False)
        self.now += takes if self.jobs else 0
        self.indexing.poll()
        return self.jobs

    def _child(self, module, words, environment):
        self.jobs.append(words[0])
        return SimpleNamespace(
            poll=lambda: 0, stop=lambda grace: None, report=ChildState(), started_at=self.now
        )


@pytest.mark.parametrize("watches", [False, True])
def test_changes_get_quick_updates_and_links_catch_up_in_ten_minutes(
    tmp_path, monkeypatch, watches
):
    after = Schedule(tmp_path, monkeypatch, watches).after
    assert after(0, changes=True) == ["build"]
    assert after(5, changes=True) == after(300, changes=True) == ["update"]
    assert after(280) == []
    assert after(20, takes=100) == ["build"]
    assert after(0, changes=True) == ["update"]
    assert after(1890) == []
    assert after(10) == ["build"]
    assert after(600) == (["build"] if watches else [])


def test_the_end_of_the_first_crawl_gets_a_whole_build(tmp_path, monkeypatch):
    schedule = Schedule(tmp_path, monkeypatch, watches=False)
    assert [schedule.after(5, changes=True) for _ in range(2)] == [["build"], ["update"]]
    schedule.indexing.skip_rest()
    assert [schedule.after(0) for _ in range(2)] == [["build"], []]
    schedule.indexing.skip_rest()
    assert (schedule.after(0), schedule.after(5, changes=True)) == ([], ["update"])


def test_a_takedown_and_its_undoing_get_a_build_at_once(tmp_path, monkeypatch):
    after = Schedule(tmp_path, monkeypatch, watches=False).after
    assert after(0, changes=True, takes=100) == ["build"]
    for change in (take_down, restore):
        change(tmp_path, "http://a.test/0.0")
        assert [after(0, takes=100) for _ in range(2)] == [["build"], []]


def test_damaged_takedowns_are_left_to_a_build_to_report(tmp_path, monkeypatch):
    after = Schedule(tmp_path, monkeypatch, watches=False).after
    assert after(0, changes=True) == ["build"]
    (tmp_path / "takedowns").mkdir(exist_ok=True)
    (tmp_path / "takedowns/damaged.json").write_text("{")
    assert after(5) == ["update"]
