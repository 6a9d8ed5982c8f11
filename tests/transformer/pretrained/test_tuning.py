"""Tuning a pretrained model, through the same loop as our own."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest
import torch
from safetensors.torch import load_file

import transformer
from transformer.config import Budget, ModelConfig, TrainingConfig
from transformer.cpu.shortlist import weighted_shortlist_for
from transformer.errors import DamagedError, UserError
from transformer.pretrained.adapters import adapted_layers
from transformer.tokens.token_folder import TokenFolder
from transformer.training.sizing import plan_training
from transformer.training.train import load_parent, train

from ..conftest import sentences

HELD_OUT = [sentences(30, 1234)]


@pytest.fixture
def start(repository, tmp_path):
    """Gives a parent, and the corpus in its tokens."""

    def of(kind="llama"):
        parent, tokens = transformer.load(repository(kind), "cpu"), TokenFolder(tmp_path / kind)
        tokens.path.mkdir()
        parent.tokenizer.save(tokens.path)
        for split, seeds in {"train": range(6), "validation": [99]}.items():
            rows = [{"id": str(n), "speaker": f"{n % 2}", "year": 1900, "text": sentences(60, n)} for n in seeds]
            tokens.write(split, pa.Table.from_pylist(rows).to_batches())
        return parent, tokens

    return of


def plan(tokens, parent, budget=None, model=None, device="cpu", **training):
    asked = ModelConfig(**{"context": 32} | (model or {}))
    return plan_training(tokens, asked, TrainingConfig(**training), budget or Budget(steps=12), device, parent)


def score(model):
    return model.score(HELD_OUT).bits_per_byte


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        ("llama", {}),
        ("llama", {"precision": "bfloat16", "averaging": 3, "accumulation": 2}),
        ("gpt2", {"precision": "bfloat16", "optimizer": "adamw"}),
        ("gpt2", {"tuning": "full", "optimizer": "muon"}),
        ("gemma2", {}),
        ("qwen3", {"tuning": "full"}),
        pytest.param("llama", {"device": "cuda"}, marks=pytest.mark.cuda),
        pytest.param("gpt2", {"device": "cuda", "tuning": "full"}, marks=pytest.mark.cuda),
    ],
)
def test_tuning_improves_a_copy_which_opens_again(kind, settings, start, tmp_path):
    parent, tokens = start(kind)
    before = score(parent)
    model = train(tokens, plan(tokens, parent, model={"steering": True}, **settings), parent)
    model.save(tmp_path / "saved")
    loaded = transformer.load(tmp_path / "saved", "cpu")
    assert score(loaded) == pytest.approx(score(model), rel=1e-4)
    assert score(model) < before == score(parent)
    assert (loaded.labels, loaded.network.base.origin.licence) == (model.labels, "mit")
    assert bool(adapted_layers(loaded.network.model)) == (settings.get("tuning") != "full")


class KilledError(Exception):
    pass


@pytest.mark.parametrize("tuning", ["lora", "full"])
def test_a_killed_run_resumes_to_the_same_weights(tuning, start, tmp_path, monkeypatch):
    def kill(progress):
        if progress.has_checkpoint and progress.step >= 5:
            raise KilledError

    for name, value in {"CHECKPOINT_SECONDS": 0, "REPORT_SECONDS": 0, "CHECKPOINT_SHARE": 1e9}.items():
        monkeypatch.setattr(f"transformer.training.loop.{name}", value)
    (parent, tokens), checkpoint, reports = start("gpt2"), tmp_path / "checkpoint", []
    chosen = plan(tokens, parent, model={"steering": True, "dropout": 0.1}, tuning=tuning)
    with pytest.raises(KilledError):
        train(tokens, chosen, parent, kill, checkpoint=checkpoint)
    assert any("wte" in name for name in load_file(checkpoint)) == (tuning == "full")
    resumed = train(tokens, chosen, parent, reports.append, checkpoint=checkpoint)
    assert reports[0].step == 6
    unbroken = train(tokens, chosen, parent)
    torch.testing.assert_close(resumed.network.state_dict(), unbroken.network.state_dict(), rtol=0, atol=0)


@pytest.mark.slow
def test_two_ranks_reach_what_one_does(start):
    parent, tokens = start()
    alone, shared = (train(tokens, plan(tokens, parent, processes=count), parent) for count in (1, 2))
    assert score(shared) == pytest.approx(score(alone), rel=1e-4)
    assert score(shared) < score(parent)
    assert train(tokens, plan(tokens, shared, processes=2, learning_rate=0), shared) is shared


def test_dropout_reaches_a_model_that_has_none_of_its_own(start):
    parent, tokens = start("qwen2")
    plain, dropped = (train(tokens, plan(tokens, parent, model={"dropout": rate}), parent) for rate in (0.0, 0.5))
    assert score(plain) != score(dropped) == score(dropped)
    with pytest.raises(UserError, match="no dropout layers"):
        train(tokens, plan(tokens, parent, model={"dropout": 0.1}, tuning="full"), parent)


def test_adapters_go_on_learning_or_are_merged_and_the_parent_stays(start):
    parent, tokens = start()
    first = train(tokens, plan(tokens, parent, lora_rank=4), parent)
    reached = score(first)
    second, merged = (train(tokens, plan(tokens, first, tuning=tuning), first) for tuning in (None, "full"))
    assert max(score(second), score(merged)) < reached == score(first)
    assert second.network.size() == first.network.size() > merged.network.size() == parent.network.size()
    deeper = train(tokens, plan(tokens, first, lora_share=1), first)
    assert len(adapted_layers(deeper.network.model)) == 2 * len(adapted_layers(first.network.model))
    assert score(deeper) < reached
    with pytest.raises(UserError, match="rank 4"):
        plan(tokens, first, lora_rank=8)


def test_a_run_that_only_does_harm_gives_back_its_parent(start):
    parent, tokens = start()
    good = train(tokens, plan(tokens, parent, Budget(steps=40), tuning="full", learning_rate=0.01), parent)
    assert train(tokens, plan(tokens, good, learning_rate=30), good) is good


def test_the_budget_and_the_memory_choose_the_tuning(start, monkeypatch):
    parent, tokens = start()
    parent.network.shape = replace(parent.network.shape, parameters=10_000, table_parameters=0)
    short, long = (plan(tokens, parent, Budget(steps=steps)) for steps in (2, 20_000))
    assert (short.training.tuning, long.training.tuning) == ("lora", "full")
    assert short.validations < long.validations
    assert short.scored_tokens < long.scored_tokens
    monkeypatch.setattr("transformer.training.tuning_plan.PARAMETER_BYTES", {"lora": 6, "full": 1e12})
    assert plan(tokens, parent, Budget(steps=20_000)).training.tuning == "lora"
    with pytest.raises(UserError, match="Set tuning to lora, or name a model of up to"):
        plan(tokens, parent, tuning="full")


def test_a_model_that_cannot_fit_is_refused_before_its_weights_are_asked_for(repository, tmp_path):
    config = json.loads((repository("qwen2") / "config.json").read_text())
    (tmp_path / "config.json").write_text(json.dumps(config | {"hidden_size": 2**20, "intermediate_size": 2**20}))
    with pytest.raises(UserError, match=r"needs about [\d,.]+ GB, and cpu has .* a model of up to [\d,]+ million"):
        load_parent(str(tmp_path), TrainingConfig(), "cpu", ("", ""))


@pytest.mark.parametrize("asked", [{"width": 64}, {"blocks": "llama"}, {"context": 129}])
def test_a_shape_that_the_model_does_not_have_is_refused(asked, start):
    parent, tokens = start()
    with pytest.raises(UserError, match=next(iter(asked))):
        plan(tokens, parent, model=asked)


def test_a_saved_model_needs_no_local_parent_and_notices_damage_to_its_base(repository, tmp_path):
    folder = shutil.copytree(repository("llama"), tmp_path / "parent")
    model = transformer.fit(sentences(200, 0), start_from=folder, steps=5, device="cpu")
    model.save(tmp_path / "saved")
    shutil.rmtree(folder)
    assert score(transformer.load(tmp_path / "saved", "cpu")) == pytest.approx(score(model))
    (tmp_path / "saved" / "base" / "model.safetensors").unlink()
    with pytest.raises(DamagedError, match="is missing"):
        transformer.load(tmp_path / "saved")


def test_a_weighted_shortlist_estimates_the_whole_softmax_without_bias():
    frequencies, scores = 1 / torch.arange(1, 2001), torch.rand(2000, generator=torch.Generator().manual_seed(0))
    frequencies[1500:] = 0
    targets, random = torch.tensor([3, 1999]), np.random.default_rng(0)
    lists = [weighted_shortlist_for(targets, frequencies / frequencies.sum(), random) for _ in range(300)]
    assert all(inclusion[torch.isin(tokens, targets)].tolist() == [1, 1] for tokens, inclusion in lists)
    estimates = [(scores[tokens] / inclusion).sum() for tokens, inclusion in lists]
    assert np.mean(estimates) == pytest.approx(scores.sum().item(), rel=0.015)
    assert len(lists[0].tokens) < 300
