import threading
import time
from contextvars import copy_context
from uuid import UUID

import pytest

from tasks.gate import promotion
from tasks.orchestration import leases, locks
from tasks.tracking.registry import Registry
from tasks.workspace.folders import Workspace

from ...speeches import speeches
from ..conftest import eventually, here


@pytest.mark.parametrize("kind", ["local", "remote", "another machine"])
def test_a_lock_has_one_holder(run_flow, request, tmp_path, kind):
    if kind != "local":
        request.getfixturevalue("remote_mlflow")
    order = []

    def second():
        with leases.leased("test", tmp_path / "lease") if kind == "another machine" else locks.lock(here(), "test"):
            order.append("second")

    with locks.lock(here(), "test"):
        waiter = threading.Thread(target=second, context=copy_context())
        waiter.start()
        waiter.join(1)
        order.append("first")
    waiter.join()
    assert order == ["first", "second"]


def holders(client, name):
    return client.read_global_concurrency_limit_by_name(f"hustings {name}").active_slots


def test_a_lease_that_ran_out_in_an_outage_is_taken_again(client, tmp_path, monkeypatch):
    monkeypatch.setattr(leases, "RENEWAL_SECONDS", 0.1)
    record = tmp_path / "lease"
    with leases.leased("outage", record):
        first = record.read_text()
        client.release_concurrency_slots_with_lease(UUID(first))
        eventually(lambda: record.read_text() not in ("", first))
        assert holders(client, "outage") == 1
    assert holders(client, "outage") == 0


def test_a_renewal_that_is_under_way_does_not_outlive_the_lock(client, tmp_path, monkeypatch):
    def slow_renewal(limit, record):
        begun.set()
        time.sleep(1)
        leases._acquire(limit, record)  # as a renewal does when it finds its lease gone
        ended.set()

    begun, ended = threading.Event(), threading.Event()
    monkeypatch.setattr(leases, "RENEWAL_SECONDS", 0.01)
    monkeypatch.setattr(leases, "_renew", slow_renewal)
    with leases.leased("late", tmp_path / "lease"):
        assert begun.wait(60)
    assert ended.wait(60)
    assert holders(client, "late") == 0


def test_a_dead_holders_lease_is_given_back_and_a_live_ones_is_not(own, client, remote_mlflow, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(leases, "release", lambda record: None)  # as if its process had been killed
        with locks.lock(here(), "dead"):
            pass
    with locks.lock(here(), "alive"):
        assert (holders(client, "dead"), holders(client, "alive")) == (1, 1)
        locks.free_abandoned_locks(Workspace.current())
        assert (holders(client, "dead"), holders(client, "alive")) == (0, 1)


@pytest.mark.slow
def test_a_rollback_need_not_wait_for_the_gate_which_then_judges_anew(own, run_flow, monkeypatch):
    def judge(candidate, champion, *rest):
        rivals.append(champion.number)
        if len(rivals) == 1:
            rollback = threading.Thread(target=roll_back, daemon=True)
            rollback.start()
            rollback.join(60)
            assert not rollback.is_alive()
        return real_judge(candidate, champion, *rest)

    def roll_back():
        with locks.alias_lock(here(), "moving"):
            Registry(here(), "moving").rollback()

    rivals, real_judge = [], promotion.judge
    run_flow("moving", speeches(100))
    run_flow("moving", speeches(100), steps=2)
    Registry(here(), "moving").promote(2)
    monkeypatch.setattr(promotion, "judge", judge)
    third = run_flow("moving", speeches(100), steps=30)
    assert (rivals, third.promoted) == ([2, 1], False)
    assert Registry(here(), "moving").aliases() == {"champion": 1, "challenger": 3}
