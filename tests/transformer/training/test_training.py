import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch

from transformer.config import Budget, ModelConfig, TrainingConfig
from transformer.devices import can_compile, choose_device
from transformer.errors import UserError
from transformer.language_model import LanguageModel
from transformer.protocol import IGNORED
from transformer.tokens.steering import Labels, Passage
from transformer.tokens.token_folder import Stream
from transformer.training.batches import Windows
from transformer.training.gradients import accumulate_gradients, for_all_ranks, mean_loss
from transformer.training.optimizers import Optimizers, orthogonalize, rate_factor
from transformer.training.sizing import plan_training
from transformer.training.train import train

from ..conftest import DESIGNS, plan, random_network, sentences, token_folder, unigrams


def same_weights(first, second):
    first, second = first.network.state_dict(), second.network.state_dict()
    return first.keys() == second.keys() and all(torch.equal(first[name], second[name]) for name in first)


def test_training_learns_the_grammar(trained, tokens):
    text = [sentences(50, 1234)]
    assert trained.score(text).bits_per_byte < 0.2 * unigrams(tokens, text)


@pytest.mark.parametrize("optimizer", ["muon", "adamw", "sgd"])
@pytest.mark.parametrize("design", DESIGNS)
def test_every_design_learns_with_every_optimizer_and_loads_again(tokens, tmp_path, design, optimizer):
    model = train(tokens, plan(tokens, Budget(steps=150), DESIGNS[design], optimizer=optimizer))
    model.save(tmp_path)
    loaded, text = LanguageModel.load(tmp_path, "cpu"), [sentences(50, 1234)]
    assert loaded.score(text).bits_per_byte < 0.5 * unigrams(tokens, text)
    assert same_weights(loaded, model)
    assert (loaded.network.head.output.weight is loaded.network.embedding.tokens.weight) == (design == "gpt2")


def test_a_seed_reproduces_a_run_bit_for_bit(tokens):
    first, again, other = (train(tokens, plan(tokens, model={"dropout": 0.1}, seed=seed)) for seed in (1, 1, 2))
    assert same_weights(first, again)
    assert not same_weights(first, other)


def test_accumulation_gives_the_gradient_of_one_large_batch(tokens):
    inputs, targets = torch.randint(50, (2, 7, 16))
    targets[:3, 2:] = IGNORED  # pieces of unequal weight
    gradients = []
    for accumulation in (1, 3):
        network, pieces = random_network(), plan(tokens, accumulation=accumulation, precision="float32")
        accumulate_gradients(for_all_ranks(network, pieces), (inputs, torch.ones(7, 1, 2, dtype=int), targets), pieces)
        gradients.append([parameter.grad for parameter in network.parameters()])
    torch.testing.assert_close(*gradients)


def test_the_weights_that_were_best_on_validation_are_kept(tmp_path):
    splits = {"train": [sentences(30, 0)], "validation": ["Quite unlike anything in training, surely. " * 5]}
    tokens, reports = token_folder(tmp_path, splits), []
    overfitting = plan(tokens, Budget(steps=100), precision="float32")
    model = train(tokens, overfitting, report=reports.append)

    curve = [report.validation_loss for report in reports if report.validation_loss]
    sample = Windows(tokens.stream("validation"), Labels(), overfitting).sample(1024)
    assert min(curve) < curve[-1]
    assert mean_loss(model.network, sample, overfitting).item() == pytest.approx(min(curve))


def test_patience_stops_a_run_that_only_gets_worse(tmp_path):
    splits = {"train": [sentences(30, 0)], "validation": ["Quite unlike anything in training, surely. " * 5]}
    tokens, reports = token_folder(tmp_path, splits), []
    train(tokens, plan(tokens, Budget(steps=100), patience=2), report=reports.append)
    curve = [report.validation_loss for report in reports if report.validation_loss]
    assert curve.index(min(curve)) == len(curve) - 3
    assert reports[-1].step < 100


def test_averaging_keeps_the_mean_of_the_weights_after_each_step(tokens, monkeypatch):
    seen, step = [], Optimizers.step

    def watched(optimizers, factor):
        step(optimizers, factor)
        seen.append(optimizers._all[0].param_groups[0]["params"][0].detach().clone())

    monkeypatch.setattr(Optimizers, "step", watched)
    model = train(tokens, plan(tokens, Budget(steps=10), averaging=10))
    torch.testing.assert_close(model.network.blocks[0].attention.output.weight, torch.stack(seen).mean(0))


def test_a_loss_that_is_not_finite_stops_the_run(tokens):
    with pytest.raises(UserError, match=r"not finite.*learning_rate"):
        train(tokens, plan(tokens, learning_rate=1e30))


def test_a_corpus_shorter_than_one_window_trains(tmp_path):
    tokens = token_folder(tmp_path, {"train": ["abc"], "validation": ["abc"]})
    model = train(tokens, plan(tokens, Budget(steps=60)))
    assert model.score(["abc"]).metrics()["loss"] < 1


def test_a_budget_in_minutes_ends_with_validation_at_the_end_of_the_decay(tokens):
    reports = []
    train(tokens, plan(tokens, Budget(minutes=0.01)), report=reports.append)
    assert (reports[-1].done, reports[-1].seconds_left) == (1, 0)
    assert reports[-1].validation_loss is not None
    assert [rate_factor(0, 0), rate_factor(100, 0.2), rate_factor(100, 1)] == [0.2, 1, 0]


def test_an_epoch_reads_each_token_once_and_any_step_can_be_replayed(tokens):
    stream = Stream(np.arange(161), np.array([0]), [Passage("")])
    windows = Windows(stream, Labels(), plan(tokens, model={"context": 8}, batch_size=4))
    batches = [windows.batch(step) for step in range(10)]
    first_epoch = torch.cat([targets for *_, targets in batches[:5]]).flatten()
    assert len(first_epoch.unique()) == 160
    assert all(torch.equal((inputs + 1) % 161, targets) for inputs, _, targets in batches)
    assert not torch.equal(batches[0][0], batches[5][0])
    assert torch.equal(windows.batch(2)[0], batches[2][0])


@pytest.mark.parametrize("shape", [(2, 16, 48), (2, 48, 16)])
def test_muon_evens_out_singular_values(shape):
    torch.manual_seed(0)
    values = torch.linalg.svdvals(orthogonalize(torch.randn(shape) * 50, torch.float32))
    assert 0.6 < values.min() < values.max() < 1.3


def test_the_model_grows_with_the_budget_until_the_corpus_limits_it(tmp_path, tokens):
    def size(tokens, **budget):
        model = plan_training(tokens, ModelConfig(), TrainingConfig(), Budget(**budget), "cpu").model
        return model.layers * model.width**2

    large = token_folder(tmp_path, {"train": [sentences(2000, 0)] * 30})
    assert size(large, steps=20) < size(large, steps=3000)
    assert size(large, minutes=0.01) < size(large, minutes=10)
    assert size(tokens, minutes=600) < size(large, minutes=600)


def test_a_deep_character_model_sees_further_unless_told_otherwise(tmp_path, tokens):
    def shape(tokens, **asked):
        config = ModelConfig(width=128, layers=3, **asked)
        model = plan_training(tokens, config, TrainingConfig(), Budget(steps=10), "cpu").model
        return model.context, model.heads

    characters = token_folder(tmp_path, {"train": [sentences(100, 0)]}, kind="character")
    assert shape(characters) == (256, 4)
    assert shape(characters, context=32, heads=2) == (32, 2)
    assert shape(tokens)[1] == 2


@pytest.mark.parametrize("asked", [{"heads": 5}, {"width": 50}, {"width": 200, "layers": 1}])
def test_settings_that_are_given_are_kept(tokens, asked):
    model = plan_training(tokens, ModelConfig(**asked), TrainingConfig(), Budget(minutes=1), "cpu").model
    assert replace(model, **asked) == model
    assert model.width % (2 * model.heads) == 0


def test_epochs_become_steps(tokens):
    corpus = len(tokens.stream("train").tokens)
    assert plan(tokens, Budget(epochs=2)).steps == pytest.approx(2 * corpus / (16 * 16), abs=1)


def test_a_missing_device_is_refused():
    with pytest.raises(UserError, match=r"no 'cuda:99' device.*cpu"):
        choose_device("cuda:99")


def test_a_saved_model_loads_whole(trained, tmp_path):
    trained.save(tmp_path)
    assert same_weights(LanguageModel.load(tmp_path, "cpu"), trained)


def test_the_package_imports_no_pipeline_library():
    check = "import sys, transformer.training.train; print({'mlflow', 'prefect', 'pydantic'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", check], text=True).strip() == "set()"


@pytest.mark.slow
@pytest.mark.skipif(not can_compile("cpu"), reason="needs a C++ compiler")
def test_a_compiled_run_is_reproducible_and_loads(tokens, tmp_path):
    first, again = (train(tokens, plan(tokens, Budget(steps=40), compile=True)) for _ in range(2))
    first.save(tmp_path)
    assert same_weights(LanguageModel.load(tmp_path, "cpu"), again)


@pytest.mark.cuda
@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs an NVIDIA GPU")
@pytest.mark.parametrize("compiled", [False, True])
def test_a_model_trained_on_a_gpu_scores_the_same_on_a_cpu(tokens, tmp_path, compiled):
    model = train(tokens, plan(tokens, Budget(steps=200), device="cuda", compile=compiled))
    model.save(tmp_path)
    text = [sentences(50, 1234)]
    on_cpu = LanguageModel.load(tmp_path, "cpu").score(text).bits_per_byte
    assert on_cpu == pytest.approx(model.score(text).bits_per_byte, rel=1e-3)
    assert on_cpu < 0.2 * unigrams(tokens, text)
    assert len(model.generate(["The Senate"])[0]) > 100
