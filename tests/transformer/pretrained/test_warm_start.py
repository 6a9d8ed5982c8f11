"""Starting from earlier weights. transformers' GPT-2 is the reference for ours."""

import pytest
import torch
import transformers

from transformer.config import Budget, ModelConfig, Sampling, TrainingConfig
from transformer.errors import UserError
from transformer.language_model import LanguageModel
from transformer.network.gpt import GPT
from transformer.training.sizing import plan_training
from transformer.training.train import inherit, train

from ..conftest import sentences


def warm_plan(tokens, parent, steps=5, model=None, **training):
    return plan_training(
        tokens, ModelConfig(**model or {}), TrainingConfig(batch_size=8, **training), Budget(steps=steps), "cpu", parent
    )


@pytest.fixture(scope="module")
def tiny_gpt2(tokens, tmp_path_factory):
    """A repository's files, with random weights."""
    folder, tokenizer = tmp_path_factory.mktemp("gpt2"), tokens.tokenizer()
    torch.manual_seed(0)
    config = transformers.GPT2Config(
        vocab_size=tokenizer.size, n_positions=64, n_embd=32, n_layer=2, n_head=4, bos_token_id=0, eos_token_id=0
    )
    reference = transformers.GPT2LMHeadModel(config)
    for parameter in reference.parameters():
        torch.nn.init.normal_(parameter, std=0.3)
    reference.save_pretrained(folder)
    tokenizer.save(folder)
    return str(folder)


@pytest.mark.parametrize(
    "name",
    [
        "tiny",
        pytest.param("distilbert/distilgpt2", marks=pytest.mark.hub),
        pytest.param("openai-community/gpt2", marks=pytest.mark.hub),
    ],
)
@torch.no_grad()
def test_gpt2_gives_the_logits_and_the_greedy_text_of_transformers(name, tiny_gpt2):
    name, prompt = tiny_gpt2 if name == "tiny" else name, "The Senate honours the union, and"
    ours, theirs = (
        LanguageModel.from_hub(f"hf:{name}", "cpu"),
        transformers.GPT2LMHeadModel.from_pretrained(name).eval(),
    )
    tokens = torch.tensor(ours.tokenizer.encode([prompt]))
    torch.testing.assert_close(ours.network.head.logits(ours.network(tokens)), theirs(tokens).logits, atol=1e-3, rtol=0)

    expected = theirs.generate(tokens, attention_mask=torch.ones_like(tokens), do_sample=False, max_new_tokens=30)
    (text,) = ours.generate([prompt], Sampling(temperature=0, max_tokens=30))
    assert text == ours.tokenizer.decode(expected[0].tolist()).replace("\ufffd", "")


def test_another_architecture_is_refused(tmp_path):
    (tmp_path / "config.json").write_text('{"model_type": "t5"}')
    with pytest.raises(UserError, match="not a plain GPT-2"):
        LanguageModel.from_hub(f"hf:{tmp_path}")


@torch.no_grad()
def test_inheriting_changes_no_probability(tiny_gpt2):
    parent, tokens = LanguageModel.from_hub(tiny_gpt2, "cpu").network, torch.randint(50, (2, 20))
    child = GPT(ModelConfig(**vars(parent.config) | {"context": 32}), parent.embedding.tokens.num_embeddings, labels=4)
    inherit(child, parent)
    labels = torch.tensor([[[1, 2]]])
    torch.testing.assert_close(
        child.next_logits(tokens, labels).log_softmax(-1), parent.next_logits(tokens).log_softmax(-1), atol=1e-4, rtol=0
    )


def test_fine_tuning_improves_on_hub_weights_and_keeps_their_caveat(tokens, tiny_gpt2, tmp_path):
    parent, text = LanguageModel.from_hub(tiny_gpt2, "cpu"), [sentences(50, 1234)]
    train(tokens, warm_plan(tokens, parent, steps=20), parent).save(tmp_path)
    child = LanguageModel.load(tmp_path, "cpu")
    assert child.score(text).bits_per_byte < parent.score(text).bits_per_byte
    assert "may have included the test text" in child.caveat


def test_a_warm_start_that_only_does_harm_keeps_the_parents_weights(tokens, trained):
    child = train(tokens, warm_plan(tokens, trained, learning_rate=5), trained)
    torch.testing.assert_close(child.network.state_dict(), trained.network.state_dict())


def test_a_shape_that_the_weights_do_not_have_is_refused(tokens, trained, tiny_gpt2):
    with pytest.raises(UserError, match="has width 32"):
        warm_plan(tokens, trained, model={"width": 64})
    with pytest.raises(UserError, match="64 positions"):
        warm_plan(tokens, LanguageModel.from_hub(tiny_gpt2), model={"context": 128})
