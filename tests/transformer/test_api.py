import numpy as np
import pandas as pd
import pytest
import torch

import transformer
from transformer.errors import UserError
from transformer.network.attention import fused_attention

from ..pairs import pairs
from .conftest import SMALL, sentences


def test_a_language_model_is_fitted_saved_and_loaded(tmp_path):
    reports = []
    model = transformer.fit(
        sentences(1000, 0), steps=100, vocabulary=300, batch_size=16, report=reports.append, **SMALL
    )
    assert (reports[-1].step, model.network.config.width, model.tokenizer.size) == (100, 32, 300)
    assert model.score([sentences(50, 1)]).bits_per_byte < 1
    model.save(str(tmp_path))
    assert transformer.load(str(tmp_path))(["The"], seed=0) == model(["The"], seed=0)


def test_a_dataframe_s_speakers_and_years_steer():
    texts = [sentences(50, 0), sentences(50, 1), None]
    table = pd.DataFrame({"text": texts, "speaker": ["Ada", None, "Bo"], "year": [None, 1941, 2000]})
    assert transformer.fit(table, steps=2, vocabulary=300, **SMALL).labels.known == ("Ada", 1940)


def test_a_dataframe_is_read_by_its_columns():
    texts = pd.DataFrame({"id": ["A", "B"], "text": [sentences(50, 0), None]})
    same = (transformer.fit(each, steps=2, vocabulary=300, **SMALL) for each in (texts, sentences(50, 0)))
    torch.testing.assert_close(*(model.network.state_dict() for model in same))
    table = pd.DataFrame(pairs(100), columns=["source", "target"])
    same = (transformer.fit_translator(each, ("en", "fr"), steps=2) for each in (table.iloc[:, ::-1], pairs(100)))
    torch.testing.assert_close(*(model.network.state_dict() for model in same))
    with pytest.raises(UserError, match="column named text"):
        transformer.fit(table, steps=1)


def test_a_translator_is_fitted():
    model = transformer.fit_translator(pairs(1000), ("en", "fr"), steps=250, batch_size=32, width=32, layers=2)
    sources, targets = zip(*pairs(20, skip=2000), strict=True)
    assert sum(ours == theirs for ours, theirs in zip(model(sources), targets, strict=True)) >= 15


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: transformer.fit("Too short.", steps=1), "20 characters"),
        (lambda: transformer.fit([b"bytes"], steps=1), "strings"),
        (lambda: transformer.fit("text " * 9), "one of minutes"),
        (lambda: transformer.fit("text " * 9, steps=1, widht=8), "no setting widht"),
        (lambda: transformer.fit_translator(pairs(3) * 9, ("en", "fr"), steps=1), "20 different"),
        (lambda: transformer.fit_translator(["ab"] * 30, ("en", "fr"), steps=1), "source, target"),
        (lambda: transformer.load("nowhere"), "not a model"),
    ],
)
def test_a_mistake_is_named(call, message):
    with pytest.raises(UserError, match=message):
        call()


@torch.no_grad()
def test_a_map_holds_the_weights_that_the_layer_uses(trained):
    text, layer, seen = "The Senate defends peace.", trained.network.blocks[0].attention, []
    tokens = torch.tensor(trained.tokenizer.encode([text]))
    with layer.register_forward_hook(lambda _, inputs, output: seen.extend([inputs[0], output])):
        trained.network(tokens)
    first, second = transformer.attention_maps(trained, text)

    values = layer.split_heads(layer.query_key_value(seen[0]))[2]
    torch.testing.assert_close(layer.merge_heads(torch.tensor(first.weights).float() @ values), seen[1])
    assert "".join(second.keys) == text
    assert not np.triu(second.weights, 1).any()
    assert layer.attend is fused_attention


def test_the_tokens_of_a_character_are_drawn_as_one_and_a_long_text_by_its_end(trained):
    (short, _), (long, _) = (transformer.attention_maps(trained, text) for text in ("猫と犬", "peace " * 99 + "猫"))
    assert short.queries == ["猫", "と", "犬"]
    assert (short.unread, long.unread > 80, long.keys[-1]) == (0, True, "猫")
    np.testing.assert_allclose([*short.weights.sum(axis=-1).flat, *long.weights.sum(axis=-1).flat], 1, rtol=1e-5)


def test_a_translators_maps_are_of_its_own_translation(translator):
    ((source, _),) = pairs(1, skip=2000)
    maps = transformer.attention_maps(translator, source)
    assert {each.title.split(",")[0] for each in maps} == {"Cross-attention", "Encoder", "Decoder"}
    assert "".join(maps[0].queries).strip() == translator([source])[0] + "<end>"
    assert "".join(maps[0].keys).strip() == source + "<end>"
    assert maps[0].weights.shape == (2, len(maps[0].queries), len(maps[0].keys))
    with pytest.raises(UserError, match="limit is 32"):
        transformer.attention_maps(translator, source * 9)
