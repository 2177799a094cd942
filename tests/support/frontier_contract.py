"""The tests that every frontier must pass.

Subclass FrontierContract beside a fixture `open_frontier(lease_seconds=60)`, which opens the
test's one crawl.
"""

import random
import time

import pytest

from crawler.frontier.contract import Count, Fate, Release, Settlement, Step, Table, Task


def tasks(host, count, priority=0):
    return [Task(f"http://{host}/{number}", priority) for number in range(count)]


def urls(leases):
    return [lease.task.url for lease in leases]


def take(frontier, worker="w", count=10, **told):
    return frontier.step(Step(worker, take=count, **told)).leases


def drain(frontier):
    """Finish every queued task, and give their URLs in the order taken."""
    taken = []
    leases = take(frontier, count=1)
    while leases:
        taken += urls(leases)
        leases = take(frontier, count=1, settlements=[Settlement(leases[0])])
    return taken


def take_when_ready(frontier, worker):
    deadline = time.monotonic() + 30
    while not (leases := take(frontier, worker)):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return leases


class FrontierContract:
    @pytest.fixture
    def frontier(self, open_frontier):
        return open_frontier()

    def test_a_url_is_queued_once_ever(self, frontier):
        frontier.step(Step("w", adds=tasks("a", 2) + tasks("a", 2)))
        assert drain(frontier) == ["http://a/0", "http://a/1"]
        reply = frontier.step(Step("w", adds=tasks("a", 2), lookups=["http://a/1", "http://a/2"]))
        assert (reply.queued, reply.leased, reply.next_in) == (0, 0, None)
        assert reply.seen == [True, False]
        assert frontier.has_seen("http://a/0")
        assert not frontier.has_seen("http://b/")

    def test_a_task_comes_back_as_it_was_given(self, frontier):
        task = Task("http://a:81/p?q=1,2|3%20", 1023, '3,"caf\\u00e9 & | \\t",true')
        (lease,) = take(frontier, adds=[task])
        assert lease[1:] == (task, 0, b"", b"")

    def test_a_host_gives_its_lowest_priority_first_then_its_oldest(self, frontier):
        order = [("z", 5), ("b", 2), ("y", 5), ("a", 2), ("c", 100)]
        frontier.step(Step("w", adds=[Task(f"http://a/{n}", p) for n, p in order]))
        assert [url[-1] for url in drain(frontier)] == list("bazyc")

    def test_hosts_take_turns(self, frontier):
        frontier.step(Step("w", adds=tasks("a", 3) + tasks("b", 3)))
        hosts = "".join(url[7] for url in drain(frontier))
        assert hosts in ("ababab", "bababa")

    def test_a_host_has_one_connection_until_a_release_says_otherwise(self, frontier):
        (first,) = take(frontier, adds=tasks("a", 9))
        reply = frontier.step(Step("other", take=10))
        assert (reply.leases, reply.queued, reply.leased, reply.next_in) == ([], 8, 1, None)
        three = take(frontier, releases=[Release(first, connections=3, pace=b"\0\xff")])
        assert [lease.pace for lease in three] == [b"\0\xff"] * 3
        assert take(frontier, releases=[Release(three[0], connections=1)]) == []
        (last,) = take(frontier, releases=[Release(three[1]), Release(three[2])])
        assert last.pace == b"\0\xff"

    def test_a_waiting_host_holds_up_no_other(self, frontier):
        (slow,) = take(frontier, adds=tasks("slow", 2))
        frontier.step(Step("w", releases=[Release(slow, wait=100)], adds=tasks("quick", 3)))
        assert drain(frontier) == [task.url for task in tasks("quick", 3)]
        assert 50 < frontier.step(Step("w")).next_in <= 100.01

    def test_a_clock_holds_while_the_queue_is_empty(self, frontier):
        (lease,) = take(frontier, adds=tasks("a", 1))
        started = time.monotonic()
        frontier.step(Step("w", releases=[Release(lease, 0.3)], settlements=[Settlement(lease)]))
        frontier.step(Step("w", adds=tasks("a", 2)))
        assert urls(take_when_ready(frontier, "other")) == ["http://a/1"]
        assert time.monotonic() - started >= 0.299

    def test_a_repeated_step_does_no_harm(self, frontier):
        (first,) = take(frontier, adds=tasks("a", 4))
        told = {"releases": [Release(first)], "settlements": [Settlement(first, Fate.REQUEUED)]}
        assert urls(take(frontier, **told)) == ["http://a/1"]
        reply = frontier.step(Step("w", take=10, **told))
        assert (reply.leases, reply.queued, reply.leased) == ([], 3, 1)

    def test_leases_whose_reply_was_lost_return(self, frontier):
        kept, lost = take(frontier, adds=tasks("a", 1) + tasks("b", 1))
        frontier.step(Step("w", holding=[kept.token]))
        (again,) = take(frontier, "other")
        assert (again.task, again.deaths) == (lost.task, 0)

    def test_a_requeued_task_goes_last_with_its_new_note(self, frontier):
        (lease,) = take(frontier, adds=tasks("a", 2))
        retry = lease.task._replace(note="again")
        (second,) = take(frontier, settlements=[Settlement(lease, Fate.REQUEUED, retry)])
        (third,) = take(frontier, settlements=[Settlement(second)])
        assert (second.task.url, third.task) == ("http://a/1", retry)

    def test_a_parked_task_waits_to_be_woken(self, frontier):
        (lease,) = take(frontier, adds=tasks("a", 1))
        reply = frontier.step(Step("w", settlements=[Settlement(lease, Fate.PARKED)], take=1))
        assert (reply.leases, reply.queued, reply.leased) == ([], 0, 0)
        assert frontier.status().parked == 1
        assert (frontier.wake(), frontier.wake()) == (1, 0)
        assert drain(frontier) == ["http://a/0"]

    def test_a_lapsed_worker_loses_its_leases_and_its_late_word_is_ignored(self, open_frontier):
        frontier = open_frontier(lease_seconds=0.3)
        (buffered,) = take(frontier, "paused", adds=tasks("a", 2))
        (in_flight,) = take(frontier, "paused", releases=[Release(buffered, connections=1)])
        (first,) = take_when_ready(frontier, "w")
        assert (first.task, first.deaths) == (buffered.task, 0)
        late = [Settlement(buffered, record=b"late"), Settlement(in_flight)]
        frontier.step(Step("w", releases=[Release(in_flight, connections=5)], settlements=late))
        assert list(frontier.records()) == []
        (second,) = take(frontier, settlements=[Settlement(first)])
        assert (second.task, second.deaths) == (in_flight.task, 1)
        (third,) = take(frontier, settlements=[Settlement(second, Fate.REQUEUED)])
        assert third.deaths == 1

    def test_a_host_rests_after_its_worker_lapses(self, open_frontier):
        frontier = open_frontier(lease_seconds=0.2)
        (first,) = take(frontier, "dead", adds=tasks("a", 2))
        told = {"releases": [Release(first, delay=100)], "settlements": [Settlement(first)]}
        assert take(frontier, "dead", **told)
        time.sleep(0.3)
        reply = frontier.step(Step("w", take=1))
        assert (reply.leases, reply.queued, reply.leased) == ([], 1, 0)
        assert reply.next_in > 50

    def test_steps_renew_leases(self, open_frontier):
        frontier = open_frontier(lease_seconds=1)
        assert take(frontier, "alive", adds=tasks("a", 1))
        for _ in range(12):
            time.sleep(0.1)
            started = time.monotonic()
            frontier.step(Step("alive"))
            assert not take(frontier, "other") or time.monotonic() - started > 0.8

    def test_a_worker_that_leaves_gives_its_leases_back(self, frontier):
        assert take(frontier, "leaver", adds=tasks("a", 1))
        frontier.leave("leaver")
        assert [lease.deaths for lease in take(frontier)] == [0]
        assert [worker.name for worker in frontier.status().workers] == ["w"]

    def test_a_revisit_brings_its_record_and_is_never_queued_twice(self, frontier):
        (task,) = tasks("a", 1)
        (lease,) = take(frontier, adds=[task])
        frontier.step(Step("w", settlements=[Settlement(lease, record=b"\0one\n")]))
        (lease,) = take(frontier, revisits=[task, task])
        assert lease.record == b"\0one\n"
        assert frontier.step(Step("w", revisits=[task])).queued == 0
        frontier.step(Step("w", settlements=[Settlement(lease, Fate.PARKED)], revisits=[task]))
        assert frontier.wake() == 1
        assert drain(frontier) == [task.url]
        assert list(frontier.records()) == [(task.url, b"\0one\n")]

    def test_a_record_can_be_replaced_without_a_lease(self, frontier):
        frontier.step(Step("w", known=[("http://a/0", b"old")]))
        frontier.step(Step("w", records=[("http://a/0", b"new")]))
        assert list(frontier.records()) == [("http://a/0", b"new")]

    def test_known_urls_are_seen_and_finished(self, frontier):
        frontier.step(Step("w", known=[("http://a/0", b"old")], adds=tasks("a", 2)))
        frontier.step(Step("w", known=[("http://a/0", b"other"), ("http://a/1", b"other")]))
        assert drain(frontier) == ["http://a/1"]
        assert dict(frontier.records()) == {"http://a/0": b"old"}

    def test_the_first_claim_of_a_fingerprint_wins(self, frontier):
        top = 2**64 - 1
        claims = [(top, top - 1), (top, 2), (top - 1, 3), (0, 0)]
        assert frontier.step(Step("w", claims=claims)).owners == [top - 1, top - 1, 3, 0]
        assert frontier.step(Step("other", claims=[(0, 9)])).owners == [0]

    def test_only_its_owner_can_give_up_a_fingerprint(self, frontier):
        rng = random.Random(0)
        kept = [(rng.getrandbits(64), owner) for owner in range(300)]
        frontier.step(Step("w", claims=kept))
        for _ in range(3):
            gone, kept = kept[:200], kept[200:] + [(rng.getrandbits(64), 7) for _ in range(200)]
            of_others = [(fingerprint, 999) for fingerprint, _ in kept]
            frontier.step(Step("w", disclaims=gone + gone + of_others, claims=kept))
            rivals = [(fingerprint, 999) for fingerprint, _ in gone] + of_others
            owners = frontier.step(Step("w", claims=rivals)).owners
            assert owners == [999] * 200 + [owner for _, owner in kept]

    def test_counters_add_up_across_workers(self, frontier):
        frontier.step(Step("other", counts=[Count("a", 2), Count("b", 5)]))
        counts = [Count("a", 1), Count("a"), Count("b", 1, reset=True), Count("c")]
        assert frontier.step(Step("w", counts=counts)).counts == [3, 3, 1, 0]

    def test_tables_are_shared_and_apart(self, frontier):
        puts = [(Table.ROBOTS, "é", b"\xff"), (Table.SEEDS, "é", b""), (Table.SEEDS, "b", b"1")]
        frontier.step(Step("other", puts=puts))
        gets = [(Table.ROBOTS, "é"), (Table.SEEDS, "é"), (Table.SEEDS, "b"), (Table.SITES, "é")]
        reply = frontier.step(Step("w", puts=[(Table.SEEDS, "b", None)], gets=gets))
        assert reply.values == [b"\xff", b"", None, None]
        assert frontier.table(Table.SEEDS) == {"é": b""}

    def test_queued_tasks_can_be_reranked(self, frontier):
        frontier.step(Step("w", adds=tasks("a", 3, priority=9)))
        assert sum(frontier.rerank(lambda batch: [5 - int(task.url[-1]) for task in batch])) == 3
        assert drain(frontier) == ["http://a/2", "http://a/1", "http://a/0"]

    def test_status_shows_queues_workers_and_hosts(self, frontier):
        leases = take(frontier, adds=tasks("a", 2) + tasks("b", 5) + tasks("c", 1))
        frontier.step(Step("w", settlements=[Settlement(max(leases, key=lambda x: x.task))]))
        status = frontier.status(hosts=1)
        assert status[:4] == (8, 5, 2, 0)
        assert [worker[:3] for worker in status.workers] == [("w", 2, 1)]
        assert [host[:3] for host in status.hosts] == [("b", 4, 1)]
