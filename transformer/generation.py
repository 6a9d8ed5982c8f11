"""Continue prompts, a token at a time, on the key-value cache."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
import torch

from .cache import KVCache
from .config import Sampling
from .gpt import GPT
from .repetition import Repetition
from .sampling import sample
from .tokenizer import Tokenizer

LOOP_TOKENS, LOOP_CHARACTERS = 12, 50  # about ten words


@torch.inference_mode()
def continuations(
    network: GPT,
    tokenizer: Tokenizer,
    prompts: Sequence[Sequence[int]],
    labels: tuple[int, int],
    config: Sampling,
    first_row: int = 0,
) -> Iterator[dict[int, int]]:
    """At each step, the new token of each row that has one. It goes on until the caller stops.

    The rows advance together from their first token, and one that is still within its prompt is
    fed from that. So no row is padded, and each comes out as it would alone.
    """
    context, device = network.config.context, network.device
    rows = [list(prompt[-context:]) or [tokenizer.boundary] for prompt in prompts]
    prompt_lengths = [len(row) for row in rows]
    repetitions = [Repetition(prompt, config.repetition_penalty, _ngram(config, tokenizer)) for prompt in prompts]
    randoms = np.random.default_rng(None if config.seed < 0 else config.seed).spawn(first_row + len(rows))[first_row:]
    label_rows = torch.tensor([[labels]], device=device)

    cache, start, end = KVCache(context), 0, min(prompt_lengths)
    while True:
        tokens = torch.tensor([row[start:end] for row in rows], device=device)
        logits = network.next_logits(tokens, label_rows, cache).cpu().numpy()
        logits[:, tokenizer.unspeakable] = -math.inf
        writing = [number for number, row in enumerate(rows) if len(row) == end]
        for number in writing:
            repetitions[number].discourage(logits[number])
            if end == prompt_lengths[number]:  # say something, even after a prompt that sounds final
                logits[number, tokenizer.boundary] = -math.inf

        draws = np.array([randoms[number].random() for number in writing])
        new_tokens = dict(zip(writing, sample(logits[writing], draws, config).tolist(), strict=True))
        for number, token in new_tokens.items():
            rows[number].append(token)
            repetitions[number].add(token)
        yield new_tokens

        start, end = end, end + 1
        if cache.length == context:
            # Start again from the latest half: one pass now and then keeps the speed steady.
            cache, start = KVCache(context), end - max(1, context // 2)


def _ngram(config: Sampling, tokenizer: Tokenizer) -> int:
    if config.no_repeat >= 0:
        return config.no_repeat
    if config.temperature == 0:  # greedy means the likeliest token, always
        return 0
    return LOOP_CHARACTERS if tokenizer.is_by_character else LOOP_TOKENS
