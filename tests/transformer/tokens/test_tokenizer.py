from unittest.mock import patch

import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from transformer.config import TokenizerConfig
from transformer.errors import UserError
from transformer.tokens.fitting import fit_tokenizer
from transformer.tokens.pretrained.texts import pretrained_tokenizer
from transformer.tokens.tokenizer import BOUNDARY, Tokenizer

from ..conftest import sentences


@given(st.text())
@example(f" {BOUNDARY} \r\n\t\0 👩‍👩‍👧 \u2028 e\u0301 don 't .  ")
def test_any_text_round_trips(tokens, text):
    tokenizer = tokens.tokenizer()
    (encoded,) = tokenizer.encode([text])
    assert tokenizer.decode(encoded) == text
    assert tokenizer.boundary not in encoded


def test_pandas_opens_the_tokens(tokens):
    frame = pd.read_parquet(tokens.path / "train.parquet")
    assert len(frame) == 8
    assert tokens.tokenizer().decode(frame["tokens"][3].tolist()) == sentences(200, 3)


def test_the_stream_puts_a_boundary_around_each_document(tokens):
    tokenizer = tokens.tokenizer()
    (document,) = tokenizer.encode([sentences(40, 99)])
    assert tokens.stream("validation").tokens.tolist() == [tokenizer.boundary, *document, tokenizer.boundary]


@given(st.text(min_size=1))
@example(f"a  b\r\n\t{BOUNDARY}<unk>")
def test_characters_round_trip_the_text_they_were_fitted_on(text):
    tokenizer = fit_tokenizer([text], TokenizerConfig(kind="character"))
    (encoded,) = tokenizer.encode([text])
    assert (len(encoded), tokenizer.decode(encoded)) == (len(text), text)


@pytest.mark.parametrize(
    "text",
    [
        'He said, "We can\'t (and won’t) pay $1,000.50 or 3%!" Then he left.',
        "Fellow-Citizens:\n\n\"Peace\"—and “union”--is 'our' aim; is it not?\nYes, and/or no.",
    ],
)
def test_words_come_back_with_natural_spacing(text, tmp_path):
    fit_tokenizer([text], TokenizerConfig(kind="word")).save(tmp_path)
    tokenizer = Tokenizer.load(tmp_path)
    assert tokenizer.decode(tokenizer.encode([text])[0]) == text


@pytest.mark.parametrize(
    ("kind", "text", "expected"),
    [("word", "b, b, a, c", "b, b, <unk>, <unk>"), ("character", "bbc,,,a", "bb<unk>,,,<unk>")],
)
def test_the_cap_keeps_the_commonest(kind, text, expected):
    tokenizer = fit_tokenizer([text], TokenizerConfig(kind=kind, vocabulary=4))
    assert tokenizer.size == 4
    assert tokenizer.decode(tokenizer.encode([text])[0]) == expected


def test_a_tokenizer_file_is_used_as_it_is(tokens, tmp_path):
    assert pretrained_tokenizer(str(tokens.path / "tokenizer.json")).as_json() == tokens.tokenizer().as_json()
    with pytest.raises(UserError, match=r"not a tokenizer\.json"):
        pretrained_tokenizer(str(tmp_path / "missing.json"))


@given(st.lists(st.text(" \n\t\u00a0\u2003\x1cab'1.日", max_size=30), min_size=1, max_size=3))
def test_encoding_each_word_once_gives_the_same_tokens(texts):
    tokenizer = fit_tokenizer(["a  b \n\n ab  \n a's 11 ..  \t\n"] * 9, TokenizerConfig(vocabulary=300))
    with patch.multiple("transformer.tokens.tokenizer", MANY_CHARACTERS=0, MOST_WORDS_KEPT=4):
        by_word, one_by_one = tokenizer.encode(texts), [tokenizer.encode([text])[0] for text in texts]
    assert by_word == one_by_one == tokenizer.encode(texts)
