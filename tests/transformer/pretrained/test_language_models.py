"""Pretrained language models. transformers, called by itself, is the reference."""

import json
import shutil

import pandas
import pytest
import torch

import transformer
from transformer.config import Sampling
from transformer.errors import UserError
from transformer.tokens.steering import Labels, Passage

from ...repositories import CAUSAL, LAYERS, causal_repository
from ..conftest import sentences

transformers = pytest.importorskip("transformers")
PROMPT = "The Senate honours the union, and"


def reference(name):
    model = transformers.AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
    return model, transformers.AutoTokenizer.from_pretrained(name)


@pytest.mark.parametrize(
    "name",
    [
        *CAUSAL,
        pytest.param("distilbert/distilgpt2", marks=pytest.mark.hub),
        pytest.param("HuggingFaceTB/SmolLM2-135M", marks=pytest.mark.hub),
    ],
)
@torch.no_grad()
def test_the_score_and_the_greedy_text_are_those_of_transformers(name, repository):
    place = repository(name) if name in CAUSAL else name
    ours, (theirs, tokenizer) = transformer.load(f"hf:{place}", "cpu"), reference(place)
    tokens = tokenizer(PROMPT).input_ids
    whole = torch.tensor([tokens if tokens[0] == tokenizer.bos_token_id else [tokenizer.eos_token_id, *tokens]])
    assert ours.score([PROMPT]).metrics()["loss"] == pytest.approx(theirs(whole, labels=whole).loss.item(), rel=1e-5)

    banned = [*ours.tokenizer.special_tokens, *range(len(tokenizer), theirs.config.vocab_size)] or None
    expected = theirs.generate(torch.tensor([tokens]), do_sample=False, max_new_tokens=15, suppress_tokens=banned)
    (text,) = ours.generate([PROMPT], Sampling(temperature=0, max_tokens=15))
    if name != "mistral":  # it decodes a run of bytes as a whole, and random ones are seldom valid
        assert text == tokenizer.decode(expected[0], skip_special_tokens=True).replace("\ufffd", "")
    assert "may have included the test text" in ours.caveat


@pytest.mark.parametrize("kind", ["llama", "gpt2"])
def test_a_prompt_comes_out_the_same_in_a_batch_and_goes_on_past_the_context(kind, repository):
    model, prompts = transformer.load(repository(kind), "cpu"), ["We", "", sentences(5, 0), ""]
    together = model(prompts, temperature=0, max_tokens=140)
    assert together == [model([prompt], temperature=0, max_tokens=140)[0] for prompt in prompts]


def test_a_model_without_attention_or_a_key_value_cache_runs_too(tmp_path):
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "state_size": 4}
    model = transformer.load(causal_repository(tmp_path, "mamba", sizes), "cpu")
    theirs, tokenizer = reference(tmp_path)
    expected = theirs.generate(**tokenizer("We", return_tensors="pt"), do_sample=False, max_new_tokens=8)
    assert model(["We"], temperature=0, max_tokens=8) == [tokenizer.decode(expected[0]).replace("\ufffd", "")]
    with pytest.raises(UserError, match="no attention"):
        transformer.attention_maps(model, "We")


def test_attention_is_drawn_with_the_start_token(repository):
    first, _ = transformer.attention_maps(transformer.load(repository("llama"), "cpu"), "A dog")
    assert "".join(first.queries) == "<start>A dog"
    assert first.weights.sum(axis=-1) == pytest.approx(1, abs=1e-5)


def test_a_speaker_steers_a_tuned_model(repository):
    said = {"Ann": "the dog runs. ", "Bob": "12345 67890 "}
    table = pandas.DataFrame([{"speaker": name, "year": 1900, "text": text * 4} for name, text in said.items()] * 60)
    table = table.sample(frac=1, random_state=0)
    settings = {"steps": 150, "context": 16, "batch_size": 8, "tuning": "full", "learning_rate": 0.01}
    model = transformer.fit(table, start_from=repository("llama"), device="cpu", **settings)
    for name, text in said.items():
        assert model([""], speaker=name, temperature=0, max_tokens=5)[0] in text * 3
        own, other = (model.score([Passage(text, each)]).nats[0] for each in (name, *said.keys() - {name}))
        assert own < other


def test_each_document_in_a_window_gets_its_heading_while_there_is_room(repository):
    preamble = transformer.load(repository("llama"), "cpu").network.preamble
    preamble = type(preamble)(preamble.tokenizer, preamble.start, Labels(("Ann", "Bob", 1860)))
    tokenizer, (x, y) = preamble.tokenizer, preamble.tokenizer.encode(["xy"])[0]
    tokens, labels = [x, tokenizer.boundary, y], [[1, 3], [2, 0], [2, 0]]
    row, places = preamble.added_to(tokens, labels, most=100)
    assert [tokenizer.decode(row[: place + 1]) for place in places] == [
        "<s>Ann, 1862\nx",
        "<s>Ann, 1862\nxBob\n",
        "<s>Ann, 1862\nxBob\ny",
    ]
    crowded, _ = preamble.added_to([*tokens, *[y] * (101 - len(row))], labels, most=100)
    assert tokenizer.decode(crowded).startswith("<s>Ann, 1862\nxy")


def changed(folder, **settings):
    file = folder / "config.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | settings))


def pickled(folder):
    (folder / "model.safetensors").unlink()
    torch.save({}, folder / "pytorch_model.bin")


def with_code(folder):
    (folder / "own.py").write_text(f"open({str(folder / 'ran')!r}, 'w')")
    changed(folder, model_type="own", auto_map={"AutoConfig": "own.Config", "AutoModelForCausalLM": "own.Model"})


SPOILT = {
    "no model.safetensors": pickled,
    "code of its own": with_code,
    "do not fit": lambda folder: changed(folder, num_hidden_layers=3),
    "quantized": lambda folder: changed(folder, quantization_config={}),
    "neither writes nor translates": lambda folder: (folder / "config.json").write_text('{"model_type": "vit"}'),
    "is damaged": lambda folder: (folder / "config.json").write_text("{"),
    "transformers failed": lambda folder: (folder / "model.safetensors").write_bytes(b"cut short"),
    "tokenizer": lambda folder: [file.unlink() for file in folder.glob("tokenizer*")],
    "both directions": lambda folder: causal_repository(folder, "bert", LAYERS),
    "Name a model of under": lambda folder: changed(folder, hidden_size=2**20, intermediate_size=2**22),
}


@pytest.mark.parametrize("message", SPOILT)
def test_what_cannot_be_loaded_safely_and_whole_is_refused(message, repository, tmp_path):
    folder = shutil.copytree(repository("llama"), tmp_path / "model")
    SPOILT[message](folder)
    with pytest.raises(UserError, match=message):
        transformer.load(folder, "cpu")
    assert not (folder / "ran").exists()
