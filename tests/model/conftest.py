import random

import pyarrow as pa
import pytest
import torch

from transformer.config import Budget, ModelConfig, TokenizerConfig, TrainingConfig
from transformer.gpt import GPT
from transformer.language_model import LanguageModel
from transformer.sizing import plan_training
from transformer.token_folder import TokenFolder
from transformer.tokenizer import Tokenizer

SMALL = {"width": 32, "layers": 2, "heads": 2, "feed_forward": 64, "context": 16, "bigrams": 64}


def sentences(count, seed):
    """Model-written text with a grammar that a tiny network can learn."""
    choose = random.Random(seed).choice
    subjects = ["Mr. Adams", "The Senate", "Our nation", "日本", "The café 🎉"]
    verbs, objects = ["defends", "builds", "honours"], ["the union", "a navy", "peace", "free trade"]
    return " ".join(f"{choose(subjects)} {choose(verbs)} {choose(objects)}." for _ in range(count))


def token_folder(path, splits, config=None):
    Tokenizer.fit(splits["train"], config or TokenizerConfig(vocabulary=300)).save(path)
    for split, texts in splits.items():
        TokenFolder(path).write(split, pa.table({"id": list(map(str, range(len(texts)))), "text": texts}).to_batches())
    return TokenFolder(path)


def plan(tokens, budget=None, model=None, device="cpu", **training):
    config = ModelConfig(**SMALL | (model or {}))
    return plan_training(
        tokens, config, TrainingConfig(**{"batch_size": 16} | training), budget or Budget(steps=10), device
    )


def random_network(vocabulary=50, **changes):
    """No weight is zero, as some are before training, so every path counts."""
    torch.manual_seed(0)
    network = GPT(ModelConfig(**SMALL | changes), vocabulary).eval()
    for parameter in network.parameters():
        torch.nn.init.normal_(parameter, std=0.3)
    return network


@pytest.fixture(scope="session")
def tokens(tmp_path_factory):
    splits = {"train": [sentences(200, seed) for seed in range(8)], "validation": [sentences(40, 99)]}
    return token_folder(tmp_path_factory.mktemp("tokens"), splits)


@pytest.fixture(scope="session")
def trained(tokens):
    return LanguageModel.train(tokens, plan(tokens, Budget(steps=200)))
