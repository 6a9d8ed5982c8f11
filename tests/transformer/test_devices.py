"""Choosing a device. Cards that this machine lacks are described to torch's own queries."""

from dataclasses import replace

import pytest
import torch

from transformer import devices
from transformer.config import Budget, TrainingConfig
from transformer.devices import choose_device, gains_from_bfloat16, seed_dropout
from transformer.errors import UserError
from transformer.training.pair_batches import Pairs
from transformer.training.sizing import moved
from transformer.training.train import train

from .conftest import plan


@pytest.fixture
def cards(monkeypatch):
    """A list of compute capabilities, under a build of torch that starts at 7.5."""
    cards = []
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: len(cards))
    monkeypatch.setattr(torch.cuda, "get_arch_list", lambda: ["sm_75", "sm_90a", "sm_120", "compute_120"])
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda name: cards[torch.device(name).index or 0])
    monkeypatch.setattr(torch.cuda, "get_device_name", lambda name: "An old card")
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)
    return cards


def test_a_card_that_is_too_old_for_torch_is_passed_over_or_refused(cards):
    cards.append((6, 1))
    assert choose_device() == "cpu"
    cards.append((8, 6))
    assert choose_device() == "cuda:1"
    for name in ("cuda", "cuda:0"):
        with pytest.raises(UserError, match=r"cannot run on An old card.*--device cpu"):
            choose_device(name)


def test_a_run_that_moves_gets_the_precision_and_processes_of_its_new_device(tokens, cards):
    began = replace(plan(tokens, precision="bfloat16", processes=4), device="cuda")
    cards += [(7, 5), (7, 5)]
    on_older_cards, on_a_cpu = (moved(began, TrainingConfig(), name).training for name in ("cuda", "cpu"))
    assert (on_older_cards.precision, on_older_cards.processes) == ("float32", 2)
    assert (on_a_cpu.precision == "bfloat16", on_a_cpu.processes) == (gains_from_bfloat16("cpu"), 1)
    assert moved(began, TrainingConfig(precision="bfloat16"), "cuda").training.precision == "bfloat16"
    assert on_a_cpu.batch_size == began.training.batch_size


def test_dropout_is_seeded_on_the_gpu_that_trains(monkeypatch):
    current, seeded = [0], []

    def exchange(index):
        before, current[0] = current[0], index
        return before

    monkeypatch.setattr(torch.cuda, "_exchange_device", exchange)
    monkeypatch.setattr(torch.cuda, "_maybe_exchange_device", exchange)
    monkeypatch.setattr(devices.torch.cuda, "manual_seed", lambda seed: seeded.append((current[0], seed)))
    seed_dropout("cuda:1", 7)
    assert (seeded, current) == ([(1, 7)], [0])


@pytest.mark.parametrize(("device", "non_blocking"), [("mps", False), ("cuda:1", True)])
def test_only_cuda_is_sent_a_batch_without_waiting(pair_tokens, monkeypatch, device, non_blocking):
    pairs, sent = Pairs(*pair_tokens.pairs("train"), replace(plan(pair_tokens), device=device)), set()
    monkeypatch.setattr(torch.Tensor, "to", lambda tensor, _, non_blocking: sent.add(non_blocking) or tensor)
    pairs.batch(0)
    assert sent == {non_blocking}


@pytest.mark.cuda
@pytest.mark.parametrize("name", ["cuda", "cuda:0"])
def test_a_seed_repeats_dropout_on_a_gpu(name):
    draws = [seed_dropout(choose_device(name), seed) or torch.rand(4, device=name) for seed in (1, 1, 2)]
    assert [torch.equal(draws[0], other) for other in draws[1:]] == [True, False]


@pytest.mark.cuda
@pytest.mark.parametrize("devices", [("cuda", "cpu"), ("cpu", "cuda")])
def test_a_run_goes_on_from_its_checkpoint_on_another_device(tokens, tmp_path, monkeypatch, devices):
    def stop(progress):
        if progress.done >= 0.4:
            raise KeyboardInterrupt

    monkeypatch.setattr("transformer.training.loop.CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr("transformer.training.loop.CHECKPOINT_SHARE", float("inf"))
    began, checkpoint, reports = plan(tokens, Budget(steps=100), device=devices[0]), tmp_path / "checkpoint", []
    with pytest.raises(KeyboardInterrupt):
        train(tokens, began, report=stop, checkpoint=checkpoint)
    train(tokens, moved(began, TrainingConfig(), devices[1]), report=reports.append, checkpoint=checkpoint)
    assert (reports[0].step, reports[-1].step) == (41, 100)
    assert reports[-1].loss < reports[0].loss < 2
