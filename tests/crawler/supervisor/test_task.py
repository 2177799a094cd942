import os
import signal
from types import SimpleNamespace

import psutil
import pytest

from crawler.supervisor import task as tasks
from crawler.supervisor.task import SupervisedTask
from indexlib.server.supervision import SharedStatus, SupervisorStatus, TaskStatus
from tests.support.serving import eventually


def started(tmp_path, program):
    (tmp_path / "job.py").write_text(f"from crawler.supervisor.channel import report\n{program}")
    path = os.pathsep.join(filter(None, [str(tmp_path), os.environ.get("PYTHONPATH")]))
    task = SupervisedTask("build", TaskStatus(), os.environ | {"PYTHONPATH": path})
    task.start("job", [], corpus_bytes=0)
    return task


@pytest.mark.parametrize("limit", ["SILENT_SECONDS", "STUCK_SECONDS"])
def test_a_child_that_hangs_is_killed(tmp_path, monkeypatch, limit):
    monkeypatch.setattr(tasks, "STUCK_SECONDS", 0.3 if limit == "STUCK_SECONDS" else 600)
    task = started(tmp_path, "import os, time\nreport.queued = os.getpid()\ntime.sleep(600)")
    child = task.child
    process = psutil.Process(eventually(lambda: child.poll() or child.report.queued))
    if limit == "SILENT_SECONDS":
        process.send_signal(signal.SIGSTOP)
        monkeypatch.setattr(tasks, limit, 0.3)
    assert eventually(task.poll).cause == "it hung"
    assert not process.is_running()


def test_the_public_cause_names_nothing_of_the_error(tmp_path):
    error = "can't write /srv/salaries: No space left on device"
    ending = eventually(started(tmp_path, f"report.error = {error!r}\nraise SystemExit(1)").poll)
    assert (ending.report.error, ending.cause) == (error, "the disk is full")


def test_retries_back_off_and_a_repeated_failure_is_told_once(monkeypatch, capsys):
    clock = SimpleNamespace(monotonic=lambda: now, time=lambda: now)
    monkeypatch.setattr(tasks, "time", clock)
    task, now, waits = SupervisedTask("crawl", TaskStatus(), {}), 0, []
    for _ in range(8):
        task.fail("it was killed")
        assert not task.can_start
        waits.append(task.status.retry_at - now)
        now = task.status.retry_at
        assert task.can_start
    assert waits == [1, 2, 4, 8, 16, 32, 60, 60]
    assert capsys.readouterr().err.count("has stopped") == 1


def test_a_supervisor_that_stops_publishing_is_a_problem():
    shared = SharedStatus()
    shared.publish(SupervisorStatus(queued=3))
    status = shared.read()
    assert (status.queued, status.problems) == (3, [])
    status.published_at -= 1000
    assert "doesn't respond" in status.problems[0]
