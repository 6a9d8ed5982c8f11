"""The peer for fine-tuning: transformers with PEFT, as its guide sets it up. It imports nothing of Hustings."""

import json
import resource
import time
from pathlib import Path

import torch
from peft import LoraConfig, get_peft_model
from transformers import AutoModelForCausalLM, AutoTokenizer, get_linear_schedule_with_warmup

CONTEXT = 512  # one window a step, which beat two
UNTIMED_STEPS = 2


def train(name: str, corpus: Path, rate: float, steps: int, bfloat16: bool, keep: Path | None = None) -> dict:
    """Its pace, and its peak memory. `keep` gets the model, with the adapters merged."""
    torch.manual_seed(0)
    tokenizer = AutoTokenizer.from_pretrained(name)
    texts = (row["text"] for row in json.loads((corpus / "train.json").read_bytes()))
    stream = torch.cat([torch.tensor([tokenizer.eos_token_id, *tokenizer(text).input_ids]) for text in texts])
    windows = stream[: len(stream) // CONTEXT * CONTEXT].view(-1, 1, CONTEXT)
    order = torch.cat([torch.randperm(len(windows)) for _ in range(steps // len(windows) + 1)])[:steps]

    base = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
    model = get_peft_model(base, LoraConfig(r=16, lora_alpha=32, target_modules="all-linear")).train()
    optimizer = torch.optim.AdamW([each for each in model.parameters() if each.requires_grad], rate, fused=True)
    schedule = get_linear_schedule_with_warmup(optimizer, steps // 20, steps)
    ends = []
    for window in windows[order]:
        with torch.autocast("cpu", torch.bfloat16, enabled=bfloat16):
            loss = model(window, labels=window, use_cache=False).loss
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
        ends.append(time.monotonic())

    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    if keep:
        model.merge_and_unload().save_pretrained(keep)
        tokenizer.save_pretrained(keep)
    return {"step_seconds": (ends[-1] - ends[UNTIMED_STEPS - 1]) / (steps - UNTIMED_STEPS), "megabytes": megabytes}
