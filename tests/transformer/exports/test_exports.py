"""Each export is run by the runtime that it is for."""

import json
import re
import shutil
import subprocess
import sys

import numpy as np
import pytest
import torch

import transformer
from transformer.config import Budget, Sampling, TokenizerConfig
from transformer.errors import UserError
from transformer.language_model import LanguageModel
from transformer.tokens.fitting import fit_tokenizer
from transformer.tokens.steering import Labels
from transformer.training.train import train

from ...pairs import pairs
from ...repositories import TRANSLATORS
from ..conftest import DESIGNS, plan, random_network, sentences

transformers = pytest.importorskip("transformers")
PROMPT = "My fellow citizens"
AWKWARD = "In 1862, we've  seen\n\n  12,345 café 🎉 日本... It'S <b>done</b> "


def own(tokenizer, **design):
    return LanguageModel(random_network(tokenizer.size, **{"bigrams": 0} | design), tokenizer, Labels(("a", "b", 1900)))


def tuned(start):
    text = sentences(300, 0)
    model = transformer.fit(text, start_from=start, steps=6, context=32, batch_size=2, device="cpu")
    assert model.network.base.is_tuned
    return model


@torch.no_grad()
def assert_same_logits(model, folder):
    theirs = transformers.AutoModelForCausalLM.from_pretrained(folder)
    tokens = transformers.AutoTokenizer.from_pretrained(folder)("The café, 1862.", return_tensors="pt").input_ids
    ours = torch.tensor(model.tokenizer.encode(["The café, 1862."]))
    expected = model.network.head.logits(model.network(ours, None))
    torch.testing.assert_close(theirs(tokens).logits[:, -ours.size(1) :], expected, atol=2e-4, rtol=1e-4)


def example_in(folder):
    return re.search(r"```\w+\n(.*?)```", (folder / "README.md").read_text(encoding="utf-8"), re.DOTALL)[1]


@pytest.mark.parametrize(
    "design",
    [
        {"blocks": "llama"},
        {"blocks": "llama", "tied": True},
        {"blocks": "gpt2"},
        {"blocks": "original"},
        {"blocks": "classic", "positions": "none", "activation": "squared_relu"},
    ],
    ids=str,
)
def test_transformers_gives_the_logits_of_our_own_networks(design, tokens, tmp_path):
    model = own(tokens.tokenizer(), **design)
    transformer.export(model, tmp_path, "transformers")
    assert_same_logits(model, tmp_path)
    assert "no input for a speaker" in (tmp_path / "README.md").read_text()
    assert transformer.load(tmp_path, "cpu").score([PROMPT]).nats == pytest.approx(model.score([PROMPT]).nats, rel=1e-4)


@pytest.mark.parametrize("kind", ["llama", "gpt2", "gemma2"])
def test_transformers_gives_the_logits_of_a_tuned_model(kind, repository, tmp_path):
    model = tuned(repository(kind))
    transformer.export(model, tmp_path, "transformers")
    assert_same_logits(model, tmp_path)
    card = (tmp_path / "README.md").read_text()
    assert 'license: "mit"' in card
    assert str(repository(kind).parent) not in card


@pytest.mark.parametrize("kind", TRANSLATORS)
def test_the_card_of_a_translator_gives_its_translation(kind, repository, tmp_path, monkeypatch, capsys):
    rows = [("Good morning.", "Le chien."), *pairs(40)]
    settings = {"steps": 100, "batch_size": 4, "tuning": "full", "learning_rate": 0.01, "device": "cpu"}
    model = transformer.fit_translator(
        [(source, "Le chien.") for source, _ in rows], ("en", "fr"), start_from=repository(kind), **settings
    )
    transformer.export(model, tmp_path, "transformers")
    monkeypatch.chdir(tmp_path)
    capsys.readouterr()
    exec(example_in(tmp_path), {})
    printed = capsys.readouterr().out.removeprefix("__fr__")  # the real M2M100 lists its codes as special tokens
    assert [printed.strip()] == model(["Good morning."]) == ["Le chien."]


@pytest.mark.slow
def test_ctranslate2_converts_the_same_folder(tokens, tmp_path):
    ctranslate2 = pytest.importorskip("ctranslate2")
    model = own(tokens.tokenizer(), blocks="llama")
    transformer.export(model, tmp_path / "ours", "transformers")
    ctranslate2.converters.TransformersConverter(str(tmp_path / "ours")).convert(str(tmp_path / "theirs"))
    tokens = model.tokenizer.encode(["The Senate"])
    logits = ctranslate2.Generator(str(tmp_path / "theirs")).forward_batch(tokens)
    expected = model.network.head.logits(model.network(torch.tensor(tokens)))
    torch.testing.assert_close(torch.tensor(np.asarray(logits)), expected, atol=1e-3, rtol=1e-3)


@pytest.mark.parametrize(
    ("design", "format", "remedy"),
    [
        ({"blocks": "fast"}, "transformers", "--set blocks=llama"),
        ({"blocks": "classic"}, "transformers", "--set positions=learned"),
        ({"blocks": "llama", "bigrams": 8, "activation": "gelu"}, "gguf", "--set activation=swiglu --set bigrams=0"),
        ({"blocks": "gpt2"}, "gguf", "--set blocks=llama"),
    ],
)
def test_a_network_that_a_format_lacks_is_refused_with_the_setting(design, format, remedy, tokens, tmp_path):
    with pytest.raises(UserError, match=remedy):
        transformer.export(own(tokens.tokenizer(), **design), tmp_path, format)
    assert not list(tmp_path.iterdir())


def test_other_exports_that_cannot_be_exact_are_refused(repository, translator, tmp_path):
    words, letters = (fit_tokenizer([sentences(20, 0)], TokenizerConfig(kind=kind)) for kind in ("word", "character"))
    for model, format, remedy in [
        (own(words, blocks="llama"), "transformers", "kind=bpe"),
        (own(letters, blocks="llama"), "gguf", "kind=bpe"),
        (translator, "transformers", "start_from"),
        (translator, "gguf", "onnx"),
        (transformer.load(repository("gpt2")), "gguf", "this is gpt2"),
        (transformer.load(repository("gpt2")), "onnx", "--format transformers"),
    ]:
        with pytest.raises(UserError, match=remedy):
            transformer.export(model, tmp_path, format)


def llama_cpp(program, folder, *arguments):
    if not shutil.which(program):
        pytest.skip("llama.cpp is not installed")
    command = [program, "-m", folder / "model.gguf", *arguments]
    return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=True, timeout=300).stdout


def assert_same_in_llama_cpp(model, folder):
    transformer.export(model, folder, "gguf")
    start = list(getattr(getattr(model.network, "preamble", None), "start", ()))
    tokens = llama_cpp("llama-tokenize", folder, "--ids", "--no-escape", "--prompt", AWKWARD)
    assert json.loads(tokens.splitlines()[-1]) == start + model.tokenizer.encode([AWKWARD])[0]

    written = llama_cpp("llama-simple", folder, "-n", "25", "The Senate")  # it is greedy
    (expected,) = model.generate(["The Senate"], Sampling(temperature=0, max_tokens=25))
    assert len(expected) > 25
    assert written.decode(errors="ignore").removeprefix("<s>").strip() == expected.strip()


@pytest.mark.slow
def test_llama_cpp_writes_what_a_network_from_scratch_does(tokens, tmp_path):
    design = {"blocks": "llama", "bigrams": 0, "context": 64}
    assert_same_in_llama_cpp(train(tokens, plan(tokens, Budget(steps=60), design)), tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["llama", "mistral", "qwen2", "qwen3"])
def test_llama_cpp_writes_what_each_of_its_family_does(kind, repository, tmp_path):
    settings = {"steps": 80, "context": 32, "tuning": "full", "learning_rate": 0.005, "device": "cpu"}
    assert_same_in_llama_cpp(transformer.fit(sentences(300, 0), start_from=repository(kind), **settings), tmp_path)


@pytest.mark.hub
@pytest.mark.slow
def test_a_tuned_smollm2_is_the_same_in_transformers_and_in_llama_cpp(tmp_path):
    model = tuned("hf:HuggingFaceTB/SmolLM2-135M")
    transformer.export(model, tmp_path / "folder", "transformers")
    assert_same_logits(model, tmp_path / "folder")
    assert 'base_model: "HuggingFaceTB/SmolLM2-135M"' in (tmp_path / "folder" / "README.md").read_text()
    assert_same_in_llama_cpp(model, tmp_path / "file")


def printed_without_torch(folder):
    blocked = "import sys; sys.modules.update(torch=None, transformer=None, transformers=None)\n"
    return subprocess.check_output([sys.executable, "-c", blocked + example_in(folder)], cwd=folder, text=True).strip()


@pytest.mark.slow
@pytest.mark.parametrize("design", ["fast", "gpt2", "llama"])
@torch.no_grad()
def test_onnx_runtime_gives_our_logits_at_any_batch_and_length(design, tokens, tmp_path):
    onnxruntime, model = pytest.importorskip("onnxruntime"), own(tokens.tokenizer(), **DESIGNS[design])
    transformer.export(model, tmp_path, "onnx")
    session = onnxruntime.InferenceSession(tmp_path / "model.onnx")
    for batch, length in [(1, 1), (3, 16), (1, 7)]:
        rows, labels = torch.randint(50, (batch, length)), torch.randint(4, (batch, 2))
        (logits,) = session.run(None, {"tokens": rows.numpy(), "labels": labels.numpy()})
        expected = model.network.head.logits(model.network(rows, labels[:, None]))
        torch.testing.assert_close(torch.from_numpy(logits), expected, atol=1e-4, rtol=1e-4)


@pytest.mark.slow
def test_the_cards_examples_need_only_onnx_runtime(tokens, translator, tmp_path):
    pytest.importorskip("onnxscript")
    writer = train(tokens, plan(tokens, Budget(steps=60), {"context": 64}))
    for model, folder in ((writer, tmp_path / "writer"), (translator, tmp_path / "translator")):
        transformer.export(model, folder, "onnx")
    assert [printed_without_torch(tmp_path / "writer")] == writer([PROMPT], temperature=0, max_tokens=20)
    source, card = pairs(1, skip=1100)[0][0], tmp_path / "translator" / "README.md"
    card.write_text(card.read_text().replace("Good morning.", source))
    assert [printed_without_torch(card.parent)] == translator([source], beam=1)
