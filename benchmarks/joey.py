"""JoeyNMT's side. It runs in an environment of its own, so it imports nothing of Hustings.

python joey.py train TOKEN_FOLDER OUT SECONDS
python joey.py translate TOKEN_FOLDER OUT
"""

import json
import logging
import sys
import time
from pathlib import Path

import numpy as np
import sentencepiece
import torch
import torch._dynamo
from joeynmt.config import parse_global_args, set_validation_args
from joeynmt.prediction import predict, prepare
from joeynmt.training import TrainManager

VOCABULARY = 3000
STACK = {
    "type": "transformer",
    "num_layers": 2,
    "num_heads": 4,
    "hidden_size": 128,
    "ff_size": 512,
    "dropout": 0.0,
    "layer_norm": "pre",
    "embeddings": {"embedding_dim": 128, "scale": True, "dropout": 0.0},
}
TRAINING = {
    "optimizer": "adam",
    "adam_betas": [0.9, 0.98],
    "scheduling": "warmupinversesquareroot",
    "learning_rate": 0.005,
    "learning_rate_warmup": 200,
    "learning_rate_min": 1e-8,
    "label_smoothing": 0.1,
    "batch_size": 2048,
    "batch_type": "token",
    "normalization": "tokens",
    "epochs": 1000,
    "validation_freq": 10**9,  # all its time goes to training
}


def write_data(folder, out):
    for split in ("train", "validation", "test"):
        rows = json.loads((folder / f"{split}.json").read_bytes())
        for side in ("source", "target"):
            (out / f"{split}.{side}").write_text("".join(row[side] + "\n" for row in rows), encoding="utf-8")
    inputs = [str(out / "train.source"), str(out / "train.target")]
    sentencepiece.SentencePieceTrainer.train(
        input=inputs,
        model_prefix=out / "bpe",
        vocab_size=VOCABULARY,
        model_type="bpe",
        character_coverage=1,
        minloglevel=2,
    )
    pieces = [line.split("\t")[0] for line in (out / "bpe.vocab").read_text(encoding="utf-8").splitlines()]
    (out / "pieces.txt").write_text("\n".join(pieces) + "\n", encoding="utf-8")


def prepared(out):
    side = {
        "level": "bpe",
        "voc_file": str(out / "pieces.txt"),
        "tokenizer_cfg": {"model_file": str(out / "bpe.model")},
    }
    splits = {"train": str(out / "train"), "dev": str(out / "validation"), "test": str(out / "test")}
    (out / "model").mkdir(exist_ok=True)
    settings = {
        "name": "peer",
        "model_dir": str(out / "model"),
        "use_cuda": False,
        "data": {**splits, "src": {"lang": "source", **side}, "trg": {"lang": "target", **side}},
        "training": TRAINING,
        "testing": {"beam_size": 4, "beam_alpha": 1.0, "batch_size": 64, "max_output_length": 80},
        "model": {
            "initializer": "xavier_uniform",
            "embed_initializer": "xavier_uniform",
            "tied_embeddings": True,
            "tied_softmax": True,
            "encoder": STACK,
            "decoder": STACK,
        },
    }
    arguments = parse_global_args(settings, rank=0, mode="train")
    return arguments, *prepare(arguments, rank=0, mode="train")


def train(folder, out, seconds):
    write_data(folder, out)
    arguments, model, training, validation, _ = prepared(out)
    began = time.monotonic()

    class Timed(TrainManager):
        def _train_step(self, batch):
            self.stats.is_max_update = time.monotonic() - began > float(seconds)
            return super()._train_step(batch)

    options = {"autocast": arguments.autocast, "train_args": arguments.train}
    options["dev_args"] = set_validation_args(arguments.test)
    Timed(
        model=model, model_dir=arguments.model_dir, device=arguments.device, n_gpu=0, rank=0, **options
    ).train_and_validate(training, validation)
    took = time.monotonic() - began
    np.savez(out / "weights.npz", **{name: tensor.numpy() for name, tensor in model.state_dict().items()})
    return {"seconds": took, "translations": translate(folder, out, [torch.get_num_threads()])["translations"]}


def translate(folder, out, threads=None):
    """The test split at beam 4, at the best number of threads."""
    arguments, model, _, _, test = prepared(out)
    model.load_state_dict({name: torch.from_numpy(array) for name, array in np.load(out / "weights.npz").items()})
    times = []
    for count in threads or {1, torch.get_num_threads()}:
        torch.set_num_threads(count)
        began = time.monotonic()
        translations = predict(model, test, arguments.device, 0, args=arguments.test, autocast=arguments.autocast)[2]
        times.append(time.monotonic() - began)
    pieces = {"sources": test.get_list("source", tokenized=True), "vocabulary": model.trg_vocab._itos}
    return {"seconds": min(times), "translations": translations, **pieces}


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    job, folder, out, *rest = sys.argv[1:]
    print(json.dumps({"train": train, "translate": translate}[job](Path(folder), Path(out), *rest)))
