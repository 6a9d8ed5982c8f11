"""Models that earlier releases stored must load, and score and write as they did then."""

import json
from pathlib import Path

import pytest

from transformer.config import Sampling
from transformer.errors import UserError
from transformer.labels import Passage
from transformer.language_model import LanguageModel


@pytest.mark.parametrize("folder", sorted(Path(__file__).with_name("stored").iterdir()), ids=lambda path: path.name)
def test_a_stored_model_behaves_as_it_did(folder):
    model, then = LanguageModel.load(folder, "cpu"), json.loads((folder / "expected.json").read_text(encoding="utf-8"))
    assert model.score([Passage(**then["passage"])]).nats[0] == pytest.approx(then["nats"], rel=1e-4)
    assert model.generate([then["prompt"]], Sampling(temperature=0, max_tokens=10)) == [then["greedy"]]


def test_a_format_from_the_future_is_refused(tmp_path):
    (tmp_path / "model.json").write_text('{"format": 99}')
    with pytest.raises(UserError, match="Upgrade"):
        LanguageModel.load(tmp_path)
