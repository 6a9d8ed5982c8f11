import random

import pyarrow as pa
import pytest
import torch

from transformer.config import DESIGNS as NAMED_DESIGNS
from transformer.config import Budget, ModelConfig, TokenizerConfig, TrainingConfig
from transformer.inference.scoring import unigram_scores
from transformer.network.encoder_decoder import EncoderDecoder
from transformer.network.gpt import GPT
from transformer.tokens.fitting import fit_tokenizer
from transformer.tokens.pair_folder import PairFolder
from transformer.tokens.pair_tokenizer import PairTokenizer
from transformer.tokens.steering import NOT_GIVEN, Passage
from transformer.tokens.token_folder import TokenFolder
from transformer.training.sizing import plan_training
from transformer.training.train import train

from ..pairs import pairs

DESIGNS = {name: {"blocks": name, "bigrams": 64 if design.bigrams else 0} for name, design in NAMED_DESIGNS.items()}
DESIGNS["fast, with options"] = {"positions": "none", "activation": "gelu"}
SMALL = {"width": 32, "layers": 2, "heads": 2, "feed_forward": 64, "context": 16, "bigrams": 64}


def sentences(count, seed):
    """Model-written text with a grammar that a tiny network can learn."""
    choose = random.Random(seed).choice
    subjects = ["Mr. Adams", "The Senate", "Our nation", "日本", "The café 🎉"]
    verbs, objects = ["defends", "builds", "honours"], ["the union", "a navy", "peace", "free trade"]
    return " ".join(f"{choose(subjects)} {choose(verbs)} {choose(objects)}." for _ in range(count))


def token_folder(path, splits, **tokenizer):
    splits = {
        split: [Passage(each) if isinstance(each, str) else each for each in texts] for split, texts in splits.items()
    }
    fit_tokenizer([each.text for each in splits["train"]], TokenizerConfig(**{"vocabulary": 300} | tokenizer)).save(
        path
    )
    for split, passages in splits.items():
        rows = [{"id": str(number), **vars(passage)} for number, passage in enumerate(passages)]
        TokenFolder(path).write(split, pa.Table.from_pylist(rows).to_batches())
    return TokenFolder(path)


def unigrams(tokens, texts):
    return unigram_scores(tokens.stream("train").tokens, texts, tokens.tokenizer()).bits_per_byte


def plan(tokens, budget=None, model=None, device="cpu", **training):
    config = ModelConfig(**SMALL | (model or {}))
    return plan_training(
        tokens, config, TrainingConfig(**{"batch_size": 16} | training), budget or Budget(steps=10), device
    )


def random_network(vocabulary=50, **changes):
    """No weight is zero, as some are before training, so every path counts."""
    torch.manual_seed(0)
    network = GPT(ModelConfig(**SMALL | changes), vocabulary, labels=3).eval()
    for parameter in network.parameters():
        torch.nn.init.normal_(parameter, std=0.3)
    network.embedding.labels.weight.data[NOT_GIVEN] = 0
    return network


@pytest.fixture(scope="session")
def tokens(tmp_path_factory):
    splits = {"train": [sentences(200, seed) for seed in range(8)], "validation": [sentences(40, 99)]}
    return token_folder(tmp_path_factory.mktemp("tokens"), splits)


@pytest.fixture(scope="session")
def trained(tokens):
    return train(tokens, plan(tokens, Budget(steps=200)))


def pair_folder(path, training, validation, pretrained=None, **tokenizer):
    config = TokenizerConfig(**{"vocabulary": 400} | tokenizer)
    PairTokenizer.fit(*zip(*training, strict=True), ("en", "fr"), config, pretrained).save(path)
    for split, rows in {"train": training, "validation": validation}.items():
        records = [{"id": f"{n:06}", "source": source, "target": target} for n, (source, target) in enumerate(rows)]
        PairFolder(path).write(split, pa.Table.from_pylist(records).to_batches())
    return PairFolder(path)


def random_translator(vocabulary=12, seed=0, **changes):
    torch.manual_seed(seed)
    config = ModelConfig(**SMALL | {"encoder_layers": 2} | changes)
    network = EncoderDecoder(config, 20, vocabulary, joint=False).eval()
    for parameter in network.parameters():
        torch.nn.init.normal_(parameter, std=0.3)
    return network


@pytest.fixture(scope="session")
def pair_tokens(tmp_path_factory):
    return pair_folder(tmp_path_factory.mktemp("pairs"), pairs(1000), pairs(50, skip=1000))


@pytest.fixture(scope="session")
def translator(pair_tokens):
    return train(pair_tokens, plan(pair_tokens, Budget(steps=250), {"context": 32, "bigrams": 0}, batch_size=32))
