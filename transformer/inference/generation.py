"""Continue prompts, a token at a time, on the key-value cache."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch

from ..config import Sampling
from ..network.gpt import GPT
from ..pretrained.causal import CausalNetwork
from ..tokens.tokenizer import Tokenizer
from .onnx_step import OnnxStep
from .repetition import Repetition
from .sampling import sample

LOOP_TOKENS, LOOP_CHARACTERS = 12, 50  # about ten words


def continuations(
    network: GPT | CausalNetwork,
    tokenizer: Tokenizer,
    prompts: Sequence[Sequence[int]],
    labels: tuple[int, int],
    config: Sampling,
    first_row: int = 0,
    expected_steps: int = 0,
) -> Iterator[dict[int, int]]:
    """At each step, the new token of each row that has one. It goes on until the caller stops.

    The rows advance together from their first token, and one that is still within its prompt is
    fed from that. So no row is padded, and each comes out as it would alone.
    """
    rows = [list(prompt[-network.context :]) or [tokenizer.boundary] for prompt in prompts]
    prompt_lengths = [len(row) for row in rows]
    repetitions = [Repetition(prompt, config.repetition_penalty, _ngram(config, tokenizer)) for prompt in prompts]
    randoms = np.random.default_rng(None if config.seed < 0 else config.seed).spawn(first_row + len(rows))[first_row:]

    for read, all_logits in _predictions(network, rows, labels, expected_steps):
        logits = all_logits[:, : tokenizer.size]  # a pretrained model may have spare rows
        if tokenizer.special_tokens:
            logits[:, [each for each in tokenizer.special_tokens if each < logits.shape[1]]] = -math.inf
        writing = [number for number, row in enumerate(rows) if len(row) == read]
        for number in writing:
            repetitions[number].discourage(logits[number])
            if read == prompt_lengths[number]:  # say something, even after a prompt that sounds final
                logits[number, tokenizer.boundary] = -math.inf

        draws = np.array([randoms[number].random() for number in writing])
        chosen = sample(logits if len(writing) == len(rows) else logits[writing], draws, config)
        new_tokens = dict(zip(writing, chosen.tolist(), strict=True))
        for number, token in new_tokens.items():
            rows[number].append(token)
            repetitions[number].add(token)
        yield new_tokens


def _predictions(
    network: GPT | CausalNetwork, rows: list[list[int]], labels: tuple[int, int], expected_steps: int
) -> Iterator[tuple[int, np.ndarray]]:
    """How many tokens of each row were read, and the logits of the next, as the caller adds to the rows."""
    context, label_rows = network.context, torch.tensor([[labels]], device=network.device)
    onnx_step = OnnxStep.if_worthwhile(network, expected_steps) if isinstance(network, GPT) else None

    @torch.inference_mode()
    def predict(tokens: np.ndarray) -> np.ndarray:
        return network.next_logits(torch.from_numpy(tokens).to(network.device), label_rows, cache).cpu().numpy()

    start, end = 0, min(map(len, rows))
    while True:
        cache: Any = network.new_cache()
        yield end, predict(np.array([row[start:end] for row in rows]))
        step = onnx_step.continuing(cache, label_rows) if onnx_step else predict
        while cache.length < context:
            end += 1
            yield end, step(np.array([row[end - 1 : end] for row in rows]))
        # Start again from the latest half: one pass now and then keeps the speed steady.
        start, end = end + 1 - max(1, context // 2), end + 1


def _ngram(config: Sampling, tokenizer: Tokenizer) -> int:
    if config.no_repeat >= 0:
        return config.no_repeat
    if config.temperature == 0:  # greedy means the likeliest token, always
        return 0
    return LOOP_CHARACTERS if tokenizer.is_by_character else LOOP_TOKENS
