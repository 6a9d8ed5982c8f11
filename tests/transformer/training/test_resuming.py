"""Runs that stop and go on, and runs on several processes."""

import resource
import socket
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import replace

import psutil
import pytest
import torch

from transformer.config import Budget
from transformer.errors import DamagedError, UserError
from transformer.training import loop
from transformer.training.checkpoint import read_state
from transformer.training.distributed.launch import torchrun_arguments
from transformer.training.train import train

from ...damage import cut_short, emptied, flipped
from ..conftest import plan, sentences, token_folder


@pytest.fixture
def checkpoint(tmp_path, monkeypatch):
    """Written at every report."""
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(loop, "CHECKPOINT_SHARE", float("inf"))
    return tmp_path / "checkpoint.safetensors"


def stop_part_way(tokens, run, checkpoint):
    def report(progress):
        reports.append(progress)
        if progress.done >= 0.4:
            raise KeyboardInterrupt

    reports = []
    with pytest.raises(KeyboardInterrupt):
        train(tokens, run, report=report, checkpoint=checkpoint)
    return reports[-1]


def assert_same_weights(first, second, **tolerance):
    torch.testing.assert_close(first.network.state_dict(), second.network.state_dict(), **tolerance)


@pytest.mark.parametrize("training", [{}, {"optimizer": "sgd"}, {"optimizer": "adamw", "averaging": 5}])
@pytest.mark.parametrize("corpus", ["tokens", "pair_tokens"])
def test_a_resumed_run_equals_an_unbroken_one_bit_for_bit(request, corpus, training, checkpoint):
    tokens, reports = request.getfixturevalue(corpus), []
    run = plan(tokens, Budget(steps=40), {"dropout": 0.2, "tied": True, "context": 32}, batch_size=64, **training)
    stop_part_way(tokens, run, checkpoint)
    resumed = train(tokens, run, report=reports.append, checkpoint=checkpoint)
    assert reports[0].step == 17
    assert_same_weights(resumed, train(tokens, run), rtol=0, atol=0)


def test_a_resumed_run_remembers_its_best_weights_and_its_patience(tmp_path, checkpoint):
    splits = {"train": [sentences(30, 0)], "validation": ["Quite unlike anything in training, surely. " * 5]}
    tokens, unbroken_reports, reports = token_folder(tmp_path, splits), [], []
    run = plan(tokens, Budget(steps=100), patience=6)
    unbroken = train(tokens, run, report=unbroken_reports.append)
    best = min((each for each in unbroken_reports if each.validation_loss), key=lambda each: each.validation_loss)
    assert best.step < stop_part_way(tokens, run, checkpoint).step < unbroken_reports[-1].step < 100

    assert_same_weights(train(tokens, run, report=reports.append, checkpoint=checkpoint), unbroken, rtol=0, atol=0)
    assert reports[-1].step == unbroken_reports[-1].step


def test_a_resumed_run_gets_the_rest_of_its_minutes(tokens, checkpoint):
    run, reports = plan(tokens, Budget(minutes=0.03)), []
    last = stop_part_way(tokens, run, checkpoint)
    train(tokens, run, report=reports.append, checkpoint=checkpoint)
    assert all(each.seconds > last.seconds and each.done >= last.done for each in reports)
    assert all(each.seconds_left <= max(0, 1.8 - last.seconds) for each in reports)


@contextmanager
def limited(what, amount):
    before = resource.getrlimit(what)
    resource.setrlimit(what, (amount, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(what, before)


def test_a_checkpoint_that_cannot_be_written_leaves_the_last_one(tokens, checkpoint):
    run = plan(tokens, Budget(steps=40))
    stop_part_way(tokens, run, checkpoint)
    with (
        limited(resource.RLIMIT_FSIZE, checkpoint.stat().st_size // 2),
        pytest.raises(OSError, match="Could not write"),
    ):
        train(tokens, run, checkpoint=checkpoint)
    assert (list(checkpoint.parent.iterdir()), read_state(checkpoint).step) == ([checkpoint], 16)


@pytest.mark.parametrize("harm", [cut_short, emptied, flipped])
def test_a_damaged_checkpoint_is_not_taken_for_whole(tokens, checkpoint, harm):
    run = plan(tokens, Budget(steps=20))
    stop_part_way(tokens, run, checkpoint)
    harm(checkpoint)
    with pytest.raises(DamagedError, match=r"checkpoint\.safetensors is damaged\. Delete it"):
        train(tokens, run, checkpoint=checkpoint)


@pytest.mark.skipif(torch.cuda.is_available(), reason="CUDA reserves more address space than this allows")
def test_a_batch_too_large_for_memory_names_the_remedy(tokens):
    run = plan(tokens, model={"context": 1024, "width": 2048, "feed_forward": 2**24})
    with limited(resource.RLIMIT_AS, 2**36), pytest.raises(UserError, match=r"Out of memory.*accumulation"):
        train(tokens, run)


@pytest.mark.parametrize("corpus", ["tokens", "pair_tokens"])
@pytest.mark.slow
def test_two_ranks_match_one_process_at_the_same_global_batch(request, corpus):
    tokens, reports = request.getfixturevalue(corpus), []
    # 1,000 pairs in batches of 111 leave one of a single pair, and a rank with none.
    alone = plan(
        tokens, Budget(steps=12), {"dropout": 0, "context": 32}, batch_size=111, precision="float32", optimizer="sgd"
    )
    shared = replace(alone, training=replace(alone.training, processes=2, accumulation=2))
    assert_same_weights(train(tokens, shared, report=reports.append), train(tokens, alone), rtol=1e-4, atol=1e-5)
    assert reports[-1].step == 12


@pytest.mark.slow
def test_the_ranks_of_one_host_listen_on_loopback_only(tokens):
    def report(progress):
        connections = [each for rank in psutil.Process().children(recursive=True) for each in rank.net_connections()]
        addresses.update(each.laddr.ip for each in connections if each.status == "LISTEN")
        raise KeyboardInterrupt

    addresses = set()
    with pytest.raises(KeyboardInterrupt):
        train(tokens, plan(tokens, Budget(minutes=1), processes=2), report=report)
    assert addresses == {"127.0.0.1"}


@pytest.mark.slow
def test_a_second_host_needs_no_files_and_follows_the_first_ones_clock(tokens, tmp_path, checkpoint):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = f"127.0.0.1:{listener.getsockname()[1]}"
    alone, reports = plan(tokens, Budget(minutes=0.25)), []
    last = stop_part_way(tokens, alone, checkpoint)
    shared = replace(alone, training=replace(alone.training, hosts=2, first_host=address))
    command = [sys.executable, "-m", "torch.distributed.run", *torchrun_arguments(shared.training, 1)]
    with subprocess.Popen(command, cwd=tmp_path) as other:
        try:
            train(tokens, shared, report=reports.append, checkpoint=checkpoint)
            assert other.wait(60) == 0
        finally:
            other.terminate()
    assert reports[0].step == last.step + 1
    assert reports[-1].done == 1
