import numpy as np
import pandas as pd
import pytest

from transformer.errors import UserError
from transformer.serving import checked_texts


@pytest.mark.parametrize(
    "given", [["a", "b"], [["a"], ["b"]], np.array(["a", "b"]), pd.Series(["a", "b"]), pd.DataFrame({"x": ["a", "b"]})]
)
def test_a_list_or_a_column_gives_every_text(trained, given):
    assert checked_texts(trained, given, {}) == ["a", "b"]


@pytest.mark.parametrize(
    "given", [[["a", "b"]], [["a"], ["b", "c"]], pd.DataFrame({"x": ["a"], "y": ["b"]}), ["a", None], [1], {"x": "a"}]
)
def test_anything_else_is_refused_whole(trained, given):
    with pytest.raises(UserError, match="list of strings"):
        checked_texts(trained, given, {})


@pytest.mark.parametrize(
    ("texts", "options", "message"),
    [
        (["a"], {"max_tokens": 10**9}, "1,000,000,000 new tokens for each prompt, and the limit is 10,000"),
        (["a"], {"sentences": 10**6}, "new tokens for each prompt"),
        (["a"] * 1001, {}, "200,200 new tokens in all"),
        ([""] * 10_001, {"max_tokens": 0}, "10,001 texts"),
        (["a" * 250_001], {}, "250,001 characters"),
        (["a"], {"no_repeat": 10**6}, "no_repeat"),
    ],
)
def test_a_request_past_a_limit_is_refused(trained, texts, options, message):
    with pytest.raises(UserError, match=message):
        checked_texts(trained, texts, options)


def test_a_wide_beam_is_for_short_texts(translator):
    assert checked_texts(translator, "a" * 1000, {"beam": 1000})
    with pytest.raises(UserError, match="characters times beam"):
        checked_texts(translator, "a" * 1001, {"beam": 1000})
