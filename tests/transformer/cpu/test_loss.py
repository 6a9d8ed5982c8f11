import numpy as np
import pytest
import torch
import torch.nn.functional as F

from transformer.config import Budget
from transformer.cpu.layers import FastDropout, FastRMSNorm, use_fast_layers
from transformer.cpu.loss import cross_entropy
from transformer.cpu.shortlist import shortlist_for
from transformer.network.norms import RMSNorm
from transformer.protocol import IGNORED
from transformer.training.optimizers import BETAS
from transformer.training.train import train

from ..conftest import DESIGNS, plan, random_network, sentences, token_folder, unigrams


@pytest.mark.parametrize("smoothing", [0, 0.1])
def test_the_loss_and_its_gradient_are_torchs(smoothing):
    torch.manual_seed(0)
    x, weight = torch.randn(5, 4, requires_grad=True), torch.randn(9, 4, requires_grad=True)
    targets = torch.tensor([1, IGNORED, 0, 8, 1])
    ours = cross_entropy(x, weight, targets, smoothing)
    theirs = F.cross_entropy(x @ weight.T, targets, reduction="none", label_smoothing=smoothing)
    torch.testing.assert_close(ours, theirs)
    torch.testing.assert_close(*(torch.autograd.grad(each, (x, weight), torch.arange(5.0)) for each in (ours, theirs)))


def test_the_norm_is_the_same_in_training_and_in_use():
    x, norm = torch.randn(2, 3, 8, requires_grad=True), FastRMSNorm(RMSNorm(8, learnt_scale=True))
    outputs = norm.train()(x), norm.eval()(x)
    torch.testing.assert_close(*outputs)
    torch.testing.assert_close(*(torch.autograd.grad(each, x, x.detach() ** 2) for each in outputs))


@pytest.mark.parametrize("design", DESIGNS)
def test_the_fast_layers_give_the_plain_networks_losses_and_gradients(design):
    plain, fast = (random_network(**DESIGNS[design]).train() for _ in range(2))
    use_fast_layers(fast)
    tokens, targets = torch.randint(50, (2, 3, 16))
    results = []
    for network in (plain, fast):
        losses = network.losses(tokens, torch.ones(3, 1, 2, dtype=int), targets, smoothing=0.1)
        losses.mean().backward()
        results.append({"losses": losses} | {name: each.grad for name, each in network.named_parameters()})
    torch.testing.assert_close(*results, atol=1e-4, rtol=1e-3)


def test_fast_dropout_zeroes_its_share_and_keeps_the_mean():
    torch.manual_seed(0)
    dropped = FastDropout(0.2)(torch.ones(100_001))
    assert [(dropped == 0).float().mean(), dropped.mean()] == pytest.approx([0.2, 1], abs=0.01)


def test_using_a_model_leaves_the_allocator_alone(trained, translator, monkeypatch):
    monkeypatch.setattr("ctypes.CDLL", lambda *_: pytest.fail("mallopt was called"))
    assert trained.score(["The Senate"]).bits_per_byte > 0
    assert translator.translate(["The red cat."])[0]


def test_a_vector_that_dropout_zeroes_does_no_harm(tokens):
    model = train(tokens, plan(tokens, model={"width": 4, "dropout": 0.9}))
    assert np.isfinite(model.score(["The Senate"]).bits_per_byte)


def test_training_on_shortlists_finds_the_true_probabilities():
    random, truth = np.random.default_rng(0), (1 / torch.arange(1.0, 2001)).log().softmax(dim=0)
    logits, x = torch.zeros(2000, 1, requires_grad=True), torch.ones(256, 1, requires_grad=True)
    optimizer = torch.optim.Adam([logits])
    for step in range(600):
        targets = torch.from_numpy(random.choice(2000, 256, p=truth.double() / truth.double().sum()))
        shortlist = shortlist_for(targets, truth, random)
        assert set(targets.tolist()) < set(shortlist.tokens.tolist())
        assert len(shortlist.tokens) < 400
        optimizer.param_groups[0]["lr"] = 0.1 * (1 - step / 600)
        loss = cross_entropy(x, logits, targets, shortlist=shortlist).mean()
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()

    learnt = logits.detach().flatten().softmax(dim=0)
    bands = [[float(band.sum()) for band in each.tensor_split([10, 100])] for each in (learnt, truth)]
    assert bands[0] == pytest.approx(bands[1], abs=0.02)
    assert loss.item() == pytest.approx(-learnt[targets].log().mean().item(), abs=0.1)


def test_label_smoothing_on_shortlists_does_not_lift_rare_tokens():
    random, truth = np.random.default_rng(0), (1 / torch.arange(1.0, 2001) ** 2).log().softmax(dim=0)
    logits, x = torch.zeros(2000, 1, requires_grad=True), torch.ones(256, 1, requires_grad=True)
    optimizer, rare_shares = torch.optim.Adam([logits], 0.1, BETAS), []
    for _ in range(250):
        targets = torch.from_numpy(random.choice(2000, 256, p=truth.double() / truth.double().sum()))
        cross_entropy(x, logits, targets, 0.1, shortlist_for(targets, truth, random)).mean().backward()
        optimizer.step()
        optimizer.zero_grad()
        rare_shares.append(logits.detach().flatten().softmax(dim=0)[200:].max().item())
    # Smoothing gives each token a share of 0.1 / 2000.
    assert max(rare_shares[100:]) < 10 * 0.1 / 2000


def test_a_large_vocabulary_gets_a_shortlist_that_accumulation_does_not_change(tmp_path):
    rare = " ".join(f"w{number}" for number in range(1500))
    splits = {"train": [sentences(2000, 0), rare], "validation": [sentences(40, 1)]}
    tokens, text = token_folder(tmp_path, splits, kind="word", vocabulary=2000), [sentences(50, 1234)]
    plans = [plan(tokens, Budget(steps=60), accumulation=pieces, precision="float32") for pieces in (1, 2)]
    whole, pieces = (train(tokens, each).score(text).bits_per_byte for each in plans)
    assert plans[0].training.shortlist
    assert whole == pytest.approx(pieces, rel=0.01)
    assert whole < 0.6 * unigrams(tokens, text)
