"""The ranks' meeting, with threads for ranks, so that races can be staged and ranks can be many."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from torch import distributed

from simdiv.core.ranks import Meetings

LONG, SHORT = 30, 0.01


@pytest.fixture(params=["tcp", "file"])
def connect(request, tmp_path):
    if request.param == "file":
        return lambda: distributed.FileStore(str(tmp_path / "store"), -1)
    server = distributed.TCPStore("127.0.0.1", 0, None, True, timedelta(seconds=LONG), wait_for_workers=False)
    return lambda: distributed.TCPStore("127.0.0.1", server.port)


class Staged:
    """A store on which something else happens just before the first use of one method."""

    def __init__(self, store, method, event):
        self.store, self.events = store, {method: event}

    def __getattr__(self, name):
        self.events.pop(name, lambda: None)()
        return getattr(self.store, name)

    def wait(self, *_):
        self.events.pop("wait", lambda: None)()
        raise RuntimeError("timed out")


def attend(stores, ranks, seconds):
    with ThreadPoolExecutor(len(stores)) as pool:
        return list(pool.map(lambda rank: Meetings(stores[rank], rank, len(stores)).attend(seconds), ranks))


@pytest.mark.parametrize("size", [1, 2, 7])
def test_all_meet_after_any_missed_meeting_and_keys_do_not_pile_up(connect, size):
    stores = [connect() for _ in range(size)]
    keys = set()
    for present in (1, size - 1):
        if present < size:
            assert not any(attend(stores, range(present), SHORT))
        for _ in range(3):
            assert all(attend(stores, range(size), LONG))
            keys.add(stores[0].num_keys())
    assert len(keys) == 1


@pytest.mark.parametrize("moment", ["wait", "compare_set"])
def test_a_rank_that_comes_as_the_time_runs_out_is_met(connect, moment):
    stores, late = [connect(), connect()], []
    staged = Staged(stores[0], moment, lambda: late.extend(attend(stores, [1], LONG)))
    assert Meetings(staged, 0, 2).attend(SHORT)
    assert late == [True]
    assert all(attend(stores, range(2), LONG))


def test_two_ranks_that_leave_at_once_are_both_gone(connect):
    stores = [connect() for _ in range(3)]
    second = Meetings(stores[1], 1, 3)
    stores[1].add(second._counter, 3)  # it has arrived, and waits
    assert not Meetings(Staged(stores[0], "compare_set", lambda: second._leave(0)), 0, 3).attend(SHORT)
    assert not any(attend(stores, [1, 2], SHORT))
    assert all(attend(stores, range(3), LONG))
