from itertools import islice

import numpy as np
import pytest
import torch

from transformer.config import Budget, Sampling
from transformer.inference.generation import continuations
from transformer.inference.repetition import Repetition
from transformer.inference.sampling import sample
from transformer.inference.text_stream import TextStream
from transformer.training.train import train

from ..conftest import DESIGNS, plan, random_network, sentences, token_folder


def shares(probabilities, **settings):
    draws = (np.arange(1000) + 0.5) / 1000
    logits = np.log([probabilities] * 1000)
    picked = sample(logits, draws, Sampling(**{"temperature": 1, "top_p": 1} | settings))
    return (np.bincount(picked, minlength=len(probabilities)) / 1000).tolist()


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, [0.1, 0.6, 0.3]),
        ({"temperature": 0}, [0, 1, 0]),
        ({"temperature": 1e-30}, [0, 1, 0]),
        ({"temperature": 0.5}, [1 / 46, 36 / 46, 9 / 46]),
        ({"top_k": 2}, [0, 2 / 3, 1 / 3]),
        ({"top_k": 99}, [0.1, 0.6, 0.3]),
        ({"top_p": 0.7}, [0, 2 / 3, 1 / 3]),
        ({"top_p": 0.01}, [0, 1, 0]),
    ],
)
def test_sampling_follows_the_settings(settings, expected):
    assert shares([0.1, 0.6, 0.3], **settings) == pytest.approx(expected, abs=0.002)


def written(tokenizer, count, network=None, prompt=(3, 4), **settings):
    network = network or random_network(tokenizer.size)
    steps = continuations(network, tokenizer, [prompt], (0, 0), Sampling(**{"temperature": 0, "seed": 0} | settings))
    return [*prompt, *(step[0] for step in islice(steps, count))]


@torch.no_grad()
def test_greedy_text_is_what_the_uncached_network_would_write(trained):
    network, expected = random_network(trained.tokenizer.size), [3, 4]
    for _ in range(13):
        expected.append(network.next_logits(torch.tensor([expected])).argmax().item())
    assert written(trained.tokenizer, 13) == expected


@pytest.mark.parametrize("design", DESIGNS)
def test_past_the_context_each_token_still_costs_about_the_same(trained, design):
    network, fed = random_network(trained.tokenizer.size, **DESIGNS[design]), []
    network.embedding.register_forward_pre_hook(lambda _, inputs: fed.append(inputs[0].size(1)))
    assert len(written(trained.tokenizer, 400, network)) == 402
    assert sum(fed) < 2 * 400


def repeats(tokens, length):
    runs = [tuple(tokens[start : start + length]) for start in range(len(tokens) - length + 1)]
    return len(runs) - len(set(runs))


@pytest.mark.parametrize("length", [1, 2, 5])
def test_a_ban_allows_no_run_twice(trained, length):
    assert repeats(written(trained.tokenizer, 100, trained.network), length) > 0
    assert repeats(written(trained.tokenizer, 100, trained.network, no_repeat=length), length) == 0


def test_by_default_even_timid_sampling_does_not_loop(trained):
    assert repeats(written(trained.tokenizer, 400, trained.network, temperature=0.1, no_repeat=0), 12) > 0
    assert repeats(written(trained.tokenizer, 400, trained.network, temperature=0.1), 12) == 0


def test_the_penalty_lowers_used_tokens_whatever_their_sign():
    logits = np.array([2.0, -2.0, 2.0])
    Repetition([0, 1, 1], penalty=2, ngram=0).discourage(logits)
    assert logits.tolist() == [1, -4, 2]


def test_the_text_ends_when_every_token_is_banned(models):
    (text,) = models["character"].generate(["The"], Sampling(no_repeat=1, max_tokens=500, seed=0))
    assert len(set(text)) == len(text) > 3


def test_a_seed_fixes_the_text(trained):
    first, again, other = (trained.generate(["The"], Sampling(seed=seed)) for seed in (1, 1, 2))
    assert first == again != other


def test_the_batch_does_not_change_a_text(trained):
    prompts = ["The Senate", "", sentences(30, 5), "日本 defends"]
    greedy, seeded = Sampling(temperature=0, max_tokens=40), Sampling(seed=3, max_tokens=40)
    assert trained.generate(prompts, greedy) == [trained.generate([prompt], greedy)[0] for prompt in prompts]
    assert trained.generate(prompts, seeded)[0] == trained.generate(prompts[:1], seeded)[0]


def test_copies_of_a_prompt_get_different_texts(trained):
    assert len(set(trained.generate(["The"] * 70, Sampling(seed=0, max_tokens=120)))) == 70


@pytest.fixture(scope="module")
def models(trained, tmp_path_factory):
    models, splits = {"bpe": trained}, {"train": [sentences(500, 0)], "validation": [sentences(40, 1)]}
    for kind, vocabulary in ("character", 100), ("word", 12):
        tokens = token_folder(tmp_path_factory.mktemp(kind), splits, kind=kind, vocabulary=vocabulary)
        models[kind] = train(tokens, plan(tokens, Budget(steps=60)))
    return models


@pytest.mark.parametrize("kind", ["bpe", "character", "word"])
@pytest.mark.parametrize("prompt", ["", " ", "🦆 ∮ Ω\0", "word " * 500, "<|endoftext|>", "bad \udcff byte"])
def test_any_prompt_is_kept_and_continued(models, kind, prompt):
    (text,) = models[kind].generate([prompt], Sampling(max_tokens=20, seed=0))
    assert text.startswith(prompt)
    assert len(text) > len(prompt)
    assert "<unk>" not in text


@pytest.mark.parametrize("kind", ["bpe", "word"])
def test_a_space_after_the_prompt_changes_nothing(models, kind):
    first, second = models[kind].generate(["The Senate", "The Senate "], Sampling(temperature=0, max_tokens=8))
    assert first == second
    assert first.startswith("The Senate ")


def streamed(tokenizer, text, **settings):
    stream, pieces = TextStream(tokenizer, "", Sampling(**settings)), []
    for token in tokenizer.encode([text])[0]:
        if not stream.finished:
            pieces.append(stream.add(token))
    return pieces


def test_streaming_gives_whole_characters(trained):
    text = "こんにちは 🦆👍🏽 naïve"
    assert "".join(streamed(trained.tokenizer, text)) == text
    assert "".join(streamed(trained.tokenizer, "a🦆", max_tokens=3)) == "a"


@pytest.mark.parametrize(
    "two",
    [
        "Mr. Lincoln spoke. He paid $3.50 to John F. Kennedy in the U.S. Senate.",
        'Who, I? He said "never."',
        "It was I. Yes!",
        "はい。いいえ。",
    ],
)
def test_it_stops_after_whole_sentences(trained, two):
    assert "".join(streamed(trained.tokenizer, f"{two} And more. And more. ", sentences=2)) == two
