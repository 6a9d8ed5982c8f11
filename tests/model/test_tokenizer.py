import pandas as pd
from hypothesis import example, given
from hypothesis import strategies as st

from transformer.tokenizer import BOUNDARY

from .conftest import sentences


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
    assert tokens.stream("validation").tolist() == [tokenizer.boundary, *document, tokenizer.boundary]
