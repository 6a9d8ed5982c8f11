from itertools import islice

import pytest
import torch

from transformer.config import Sampling
from transformer.generation import continuations
from transformer.sampling import sample
from transformer.text_stream import TextStream

from .conftest import random_network, sentences


def shares(probabilities, **settings):
    draws = (torch.arange(1000, dtype=torch.float64) + 0.5) / 1000
    logits = torch.tensor(probabilities).log().expand(1000, -1)
    picked = sample(logits, draws, Sampling(**{"temperature": 1, "top_p": 1} | settings))
    return (picked.bincount(minlength=len(probabilities)) / 1000).tolist()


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


@torch.no_grad()
def test_greedy_text_is_what_the_uncached_network_would_write():
    network, expected = random_network(), [0, 3, 4]
    for _ in range(13):
        expected.append(network.next_logits(torch.tensor([expected])).argmax().item())
    steps = continuations(network, [[3, 4]], 0, Sampling(temperature=0))
    assert [step[0] for step in islice(steps, 13)] == expected[3:]


def test_past_the_context_each_token_still_costs_about_the_same():
    network, fed = random_network(), []
    network.embedding.register_forward_pre_hook(lambda _, inputs: fed.append(inputs[0].size(1)))
    assert len(list(islice(continuations(network, [[1]], 0, Sampling()), 400))) == 400
    assert sum(fed) < 2 * 400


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


@pytest.mark.parametrize("prompt", ["", " ", "🦆 ∮ Ω\0", "word " * 500, "<|endoftext|>", "bad \udcff byte"])
def test_any_prompt_is_continued(trained, prompt):
    (text,) = trained.generate([prompt], Sampling(max_tokens=10, seed=0))
    assert text.startswith(prompt)
    assert len(text) > len(prompt)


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
