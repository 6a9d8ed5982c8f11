import math

import pytest
import torch

from transformer.network.attention import SelfAttention, attention, causal_mask, fused_attention
from transformer.network.cache import KVCache
from transformer.network.positions import rotate, rotations, sinusoids

from ..conftest import DESIGNS, random_network


def textbook(queries, keys, values):
    """One head, one number at a time."""
    rows = []
    for position, query in enumerate(queries):
        scores = [math.exp(query @ key / math.sqrt(len(query))) for key in keys[: position + 1]]
        rows.append(sum(score / sum(scores) * value for score, value in zip(scores, values, strict=False)))
    return torch.stack(rows)


def test_attention_is_the_textbook_formula_by_either_route():
    torch.manual_seed(0)
    queries, keys, values = torch.randn(3, 1, 1, 7, 8)
    expected = textbook(queries[0, 0], keys[0, 0], values[0, 0])
    torch.testing.assert_close(attention(queries, keys, values, causal_mask(7, 7, "cpu"))[0, 0], expected)
    torch.testing.assert_close(fused_attention(queries, keys, values)[0, 0], expected)


@torch.no_grad()
def test_the_layer_is_separate_heads_side_by_side():
    layer: SelfAttention = random_network().blocks[0].attention
    x, rotation = torch.randn(1, 5, 32), rotations(5, 16)
    queries, keys, values = layer.query_key_value(x[0]).split(32, dim=-1)
    heads = [
        textbook(
            rotate(layer.query_norm(queries[:, head]), rotation),
            rotate(layer.key_norm(keys[:, head]), rotation),
            values[:, head],
        )
        for head in (slice(0, 16), slice(16, 32))
    ]
    torch.testing.assert_close(layer(x, rotation)[0], layer.output(torch.cat(heads, dim=-1)))


@pytest.mark.parametrize(
    ("name", "spelled_out"),
    [("gpt2", {"positions": "learned", "tied": True}), ("original", {"positions": "sinusoidal", "activation": "relu"})],
)
def test_a_named_design_is_classic_blocks_with_some_options(name, spelled_out):
    named, classic = random_network(blocks=name), random_network(blocks="classic", **spelled_out)
    tokens = torch.randint(50, (2, 16))
    assert torch.equal(named.next_logits(tokens), classic.next_logits(tokens))
    assert not torch.equal(named.next_logits(tokens), random_network(blocks="classic").next_logits(tokens))


def test_rotary_scores_depend_only_on_distance():
    query, key = torch.randn(2, 1, 8).expand(2, 20, 8)
    scores = rotate(query, rotations(20, 8)) @ rotate(key, rotations(20, 8)).T
    torch.testing.assert_close(scores[5, 2], scores[15, 12])
    assert not torch.isclose(scores[5, 2], scores[5, 3])


def test_sinusoids_are_those_of_the_paper():
    angle = 7 / 10_000 ** (4 / 16)
    assert sinusoids(10, 16)[7, 4:6].tolist() == pytest.approx([math.sin(angle), math.cos(angle)])


@pytest.mark.parametrize("positions", ["rotary", "learned", "sinusoidal", "none"])
def test_only_positions_let_a_classic_layer_tell_the_order(positions):
    network = random_network(blocks="classic", bigrams=0, layers=1, positions=positions)
    first, second = network.next_logits(torch.tensor([[1, 2, 3, 4], [3, 2, 1, 4]]))
    assert torch.allclose(first, second, atol=1e-5) == (positions == "none")


@pytest.mark.parametrize("bfloat16", [False, True])
@pytest.mark.parametrize("changed", [1, 7, 15])
@pytest.mark.parametrize("design", DESIGNS)
def test_no_position_sees_the_future(changed, bfloat16, design):
    network, tokens = random_network(**DESIGNS[design]), torch.randint(50, (2, 16))
    other = tokens.clone()
    other[:, changed] = (other[:, changed] + 1) % 50
    with torch.autocast("cpu", enabled=bfloat16):
        before, after = network(tokens), network(other)
    assert torch.equal(before[:, :changed], after[:, :changed])
    assert (before[:, changed] != after[:, changed]).any(dim=-1).all()
    assert not torch.equal(before[:, -1], after[:, -1])


@pytest.mark.parametrize("pieces", [[1] * 16, [9, 1, 1, 5], [16]])
@pytest.mark.parametrize("design", DESIGNS)
@torch.no_grad()
def test_cached_and_uncached_logits_agree(pieces, design):
    labels = torch.tensor([[[1, 3]]])
    network, tokens, cache = random_network(**DESIGNS[design]), torch.randint(50, (3, 16)), KVCache(16)
    cached = torch.cat([network(piece, labels, cache) for piece in tokens.split(pieces, dim=1)], dim=1)
    expected = network.head.logits(network(tokens, labels))
    torch.testing.assert_close(network.head.logits(cached), expected, atol=1e-4, rtol=1e-4)
