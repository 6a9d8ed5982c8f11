"""Starting from the weights of one of our own networks."""

import pytest
import torch

from transformer.config import Budget, ModelConfig, TrainingConfig
from transformer.errors import UserError
from transformer.language_model import LanguageModel
from transformer.network.gpt import GPT
from transformer.training.sizing import plan_training
from transformer.training.train import inherit, train

from ..conftest import DESIGNS, random_network


def warm_plan(tokens, parent, model=None, **training):
    return plan_training(
        tokens, ModelConfig(**model or {}), TrainingConfig(batch_size=8, **training), Budget(steps=5), "cpu", parent
    )


@torch.no_grad()
def test_a_shorter_context_and_new_labels_change_no_logit():
    parent, tokens = random_network(**DESIGNS["gpt2"]), torch.randint(50, (2, 8))
    child = GPT(ModelConfig(**vars(parent.config) | {"context": 8}), 50, labels=5)
    inherit(child, parent)
    torch.testing.assert_close(child.next_logits(tokens, torch.tensor([[[4, 5]]])), parent.next_logits(tokens))


def test_a_warm_start_that_only_does_harm_keeps_the_parents_weights(tokens, trained):
    child = train(tokens, warm_plan(tokens, trained, learning_rate=5), trained)
    torch.testing.assert_close(child.network.state_dict(), trained.network.state_dict())


def test_a_shape_that_the_weights_do_not_have_is_refused(tokens, trained):
    with pytest.raises(UserError, match="has width 32"):
        warm_plan(tokens, trained, model={"width": 64})
    with pytest.raises(UserError, match="16 positions"):
        warm_plan(tokens, LanguageModel(random_network(**DESIGNS["gpt2"]), trained.tokenizer), model={"context": 128})


def test_lora_needs_a_pretrained_model(tokens, trained):
    with pytest.raises(UserError, match="Set start_from"):
        warm_plan(tokens, trained, tuning="lora")
