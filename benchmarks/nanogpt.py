"""nanoGPT's published recipes, on transformers' GPT-2 class with a plain loop."""

import math
import time
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
import torch._dynamo
import torch.nn.functional as F
from transformers import GPT2Config, GPT2LMHeadModel

from transformer.inference.scoring import windows
from transformer.tokens.token_folder import TokenFolder

from .ours import rows

WARM_UP_STEPS, PEAK_RATE, LAST_RATE = 100, 1e-3, 1e-4


@dataclass(frozen=True)
class Recipe:
    layers: int
    heads: int
    width: int
    context: int
    batch: int
    steps: int
    dropout: float = 0.0
    scored_every: int = 0
    """The GPU recipe overfits, so its best loss counts. Scoring is left out of its time."""

    def scaled(self, scale: float) -> "Recipe":
        return replace(self, steps=math.ceil(scale * self.steps))


CPU = Recipe(layers=4, heads=4, width=128, context=64, batch=12, steps=2000)
CPU_BPE = replace(CPU, context=128)
GPU = Recipe(layers=6, heads=6, width=384, context=256, batch=64, steps=5000, dropout=0.2, scored_every=250)


def gpt2(vocabulary: int, recipe: Recipe) -> GPT2LMHeadModel:
    shape = {"n_layer": recipe.layers, "n_head": recipe.heads, "n_embd": recipe.width, "n_positions": recipe.context}
    dropouts = dict.fromkeys(["resid_pdrop", "embd_pdrop", "attn_pdrop"], recipe.dropout)
    specials = {"bos_token_id": 0, "eos_token_id": 0}
    # nanoGPT's GELU is torch's, which is faster than the class's default.
    return GPT2LMHeadModel(
        GPT2Config(vocab_size=vocabulary, activation_function="gelu", **shape, **dropouts, **specials)
    )


def train_and_score(
    folder: Path, recipe: Recipe, seconds: float | None = None, seed: int = 0, device: str = "cpu"
) -> dict[str, float]:
    """For the recipe's steps, or with its schedule stretched over `seconds`."""
    tokens, on_gpu = TokenFolder(folder), device != "cpu"
    # It keeps nothing back to choose weights with, so it gets the validation text too.
    stream = torch.from_numpy(np.concatenate([tokens.stream(split).tokens for split in ("train", "validation")]))
    stream, began = stream.long().to(device), time.monotonic()
    torch.manual_seed(seed)
    network = gpt2(tokens.tokenizer().size, recipe).to(device)
    for name, parameter in network.named_parameters():
        parameter.requires_grad = not name.endswith("bias")  # the recipes have none: these stay zero
    learnt = [parameter for parameter in network.parameters() if parameter.requires_grad]
    groups = [{"params": [p for p in learnt if p.ndim == n], "weight_decay": 0.1 * (n == 2)} for n in (1, 2)]
    optimizer = torch.optim.AdamW(groups, betas=(0.9, 0.99), fused=True)

    def loss_of(batch: torch.Tensor) -> torch.Tensor:
        with torch.autocast("cuda", torch.bfloat16, enabled=on_gpu):
            logits = network(batch[:, :-1], use_cache=False).logits
            return F.cross_entropy(logits.flatten(0, 1), batch[:, 1:].flatten())

    step_loss = torch.compile(loss_of) if on_gpu else loss_of
    results, step, spent = [], 0, 0.0
    while spent < 1:
        cosine = LAST_RATE + (PEAK_RATE - LAST_RATE) * (1 + math.cos(math.pi * spent)) / 2
        for group in optimizer.param_groups:
            group["lr"] = min(cosine, PEAK_RATE * (step + 1) / WARM_UP_STEPS)
        starts = torch.randint(len(stream) - recipe.context, (recipe.batch, 1), device=device)
        step_loss(stream[starts + torch.arange(recipe.context + 1, device=device)]).backward()
        torch.nn.utils.clip_grad_norm_(learnt, 1.0)
        optimizer.step()
        optimizer.zero_grad()
        step += 1
        spent = (time.monotonic() - began) / seconds if seconds else step / recipe.steps
        if spent >= 1 or (recipe.scored_every and step % recipe.scored_every == 0):
            torch.get_device_module(device).synchronize()
            results.append({"seconds": time.monotonic() - began, **_scores(network.eval(), folder, recipe.context)})
            began = time.monotonic() - results[-1]["seconds"]
            network.train()
    return min(results, key=lambda result: result["loss"])


@torch.inference_mode()
def _scores(network: GPT2LMHeadModel, folder: Path, context: int) -> dict[str, float]:
    """On the overlapping windows that Hustings is scored on, which give a lower loss than nanoGPT's own."""
    tokenizer, texts = TokenFolder(folder).tokenizer(), [row["text"] for row in rows(folder, "test")]
    nats = count = 0.0
    for document in tokenizer.encode(texts):
        tokens = torch.tensor([tokenizer.boundary, *document], device=network.device)
        spans = list(windows(len(document), context))
        for some in (spans[first : first + 32] for first in range(0, len(spans), 32)):
            vectors = network.transformer(torch.stack([tokens[a:b] for a, _, b in some]), use_cache=False)[0]
            scored = torch.cat([row[first - start :] for row, (start, first, _) in zip(vectors, some, strict=True)])
            targets = tokens[some[0][1] + 1 : some[-1][2] + 1]
            nats += F.cross_entropy(network.lm_head(scored), targets, reduction="sum").item()
        count += len(document)
    return {"loss": nats / count, "bits_per_byte": nats / math.log(2) / len("".join(texts).encode())}
