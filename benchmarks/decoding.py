"""Decoding in float32 at equal shape, each contestant in a process of its own and at its best number of threads."""

import json
import os
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import ctranslate2
import numpy as np
import torch
from ctranslate2.converters.transformers import GPT2Loader

from transformer.config import ModelConfig, Sampling, TokenizerConfig
from transformer.language_model import LanguageModel
from transformer.network import gpt
from transformer.tokens.fitting import fit_tokenizer
from transformer.tokens.tokenizer import Tokenizer
from transformer.translator import Translator

from . import nanogpt, ours
from .joey_in_ctranslate2 import JOEYS_SHAPE, joeys_spec
from .measuring import fresh, seconds, show
from .races import Race, joey, trained_joey

VOCABULARY, TOKENS, TOP_K = 2048, 250, 50
GPT = nanogpt.Recipe(layers=4, heads=4, width=128, context=256, batch=0, steps=0)
BEAM = 4


def best_of_threads(measure: Callable[..., float], *arguments: object) -> float:
    return max(fresh(_with_threads, count, measure, *arguments) for count in {1, os.cpu_count() or 1})


def _with_threads(count: int, measure: Callable[..., float], *arguments: object) -> float:
    torch.set_num_threads(count)
    return measure(*arguments)


def generation(work: Path, scale: float) -> None:
    texts = (row["text"] for row in ours.rows(work / "tokens" / "shakespeare", "train"))
    tokenizer, repeats = fit_tokenizer(texts, TokenizerConfig(vocabulary=VOCABULARY)), max(1, round(5 * scale))
    for batch in (1, 32):
        own = best_of_threads(_our_tokens, batch, repeats, tokenizer.as_json())
        for peer, measure in {"transformers": _transformers_tokens, "CTranslate2": _ctranslate2_tokens}.items():
            theirs = best_of_threads(measure, batch, repeats)
            show(f"generation, batch {batch}", f"{own:,.0f} tokens/s", f"{peer} {theirs:,.0f}", f"{own / theirs:.2f}×")


def _our_tokens(batch: int, repeats: int, tokenizer_json: str) -> float:
    """From strings to strings, which the peers are spared."""
    with TemporaryDirectory() as folder:
        Path(folder, Tokenizer.FILE).write_text(tokenizer_json, encoding="utf-8")
        tokenizer = Tokenizer.load(Path(folder))
    tokenizer.special_tokens.append(tokenizer.boundary)  # like the peers, it may not stop early
    shape = {"width": GPT.width, "layers": GPT.layers, "heads": GPT.heads, "context": GPT.context}
    network = gpt.GPT(ModelConfig(**shape, feed_forward=4 * GPT.width, bigrams=4096), tokenizer.size)
    model = LanguageModel(network, tokenizer).untrained("cpu")
    sampling = Sampling(max_tokens=TOKENS, top_k=TOP_K, top_p=1, temperature=1)
    return batch * TOKENS / seconds(lambda: model.generate(["The"] * batch, sampling), repeats)


def _transformers_tokens(batch: int, repeats: int) -> float:
    model, prompts = nanogpt.gpt2(VOCABULARY, GPT).eval(), torch.ones(batch, 1, dtype=torch.int64)
    options = {"max_new_tokens": TOKENS, "do_sample": True, "top_k": TOP_K, "attention_mask": prompts}
    model.generation_config.eos_token_id = None
    return batch * TOKENS / seconds(lambda: model.generate(prompts, **options), repeats)


def _ctranslate2_tokens(batch: int, repeats: int) -> float:
    spec = GPT2Loader().get_model_spec(nanogpt.gpt2(VOCABULARY, GPT).eval())
    spec.register_vocabulary(["<unk>", "<s>", "</s>", *map(str, range(3, VOCABULARY))])
    model = _loaded(spec, ctranslate2.Generator)
    options = {"max_length": TOKENS, "min_length": TOKENS, "sampling_topk": TOP_K}
    return batch * TOKENS / seconds(lambda: model.generate_batch([["5"]] * batch, **options), repeats)


def _loaded(spec: ctranslate2.specs.ModelSpec, runner: type) -> object:
    spec.validate()
    spec.optimize()
    with TemporaryDirectory() as folder:
        spec.save(folder)
        return runner(folder, compute_type="float32", intra_threads=torch.get_num_threads())


def translation(work: Path, scale: float) -> None:
    race, folder = Race(work, "multi30k", "bleu"), work / "translator"
    trained_joey(work, scale)
    if not folder.exists():
        fresh(ours.train_and_score, race.tokens, 75 * scale, keep=folder, **JOEYS_SHAPE)
    joeys = joey(work, "translate")
    (work / "joey" / "translated.json").write_text(json.dumps(joeys), encoding="utf-8")
    own = best_of_threads(_our_sentences, folder, race.tokens)
    peers = {
        "JoeyNMT": len(joeys["translations"]) / joeys["seconds"],
        "CTranslate2": best_of_threads(_ctranslate2_sentences, work / "joey"),
    }
    for peer, theirs in peers.items():
        show(f"translation, beam {BEAM}", f"{own:,.0f} sentences/s", f"{peer} {theirs:,.0f}", f"{own / theirs:.2f}×")


def _our_sentences(folder: Path, tokens: Path) -> float:
    model, sources = Translator.load(folder, "cpu"), [row["source"] for row in ours.rows(tokens, "test")]
    return len(sources) / seconds(lambda: model.translate(sources), repeats=1)


def _ctranslate2_sentences(folder: Path) -> float:
    """With JoeyNMT's trained weights, so that its translations are of a real length."""
    joeys = json.loads((folder / "translated.json").read_bytes())
    model = _loaded(joeys_spec(dict(np.load(folder / "weights.npz")), joeys["vocabulary"]), ctranslate2.Translator)
    sources = [[*source, "</s>"] for source in joeys["sources"]]
    options = {"beam_size": BEAM, "max_batch_size": 64, "max_decoding_length": 80}
    return len(sources) / seconds(lambda: model.translate_batch(sources, **options), repeats=1)
