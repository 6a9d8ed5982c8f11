"""Models that earlier releases stored must load, and score and write as they did then."""

import json
import shutil
from pathlib import Path

import pytest

from transformer.config import Sampling
from transformer.errors import UserError
from transformer.language_model import LanguageModel
from transformer.tokens.steering import Passage
from transformer.training.datasets import open_tokens
from transformer.training.plan import Plan
from transformer.training.train import train
from transformer.translator import Translator


def stored(*kinds):
    return [path for path in sorted(Path(__file__).with_name("stored").iterdir()) if path.name.split("-")[1] in kinds]


@pytest.mark.parametrize("folder", stored("fast", "classic", "original", "lora"), ids=lambda path: path.name)
def test_a_stored_model_behaves_as_it_did(folder):
    if "lora" in folder.name:
        pytest.importorskip("peft")
    model, then = LanguageModel.load(folder, "cpu"), json.loads((folder / "expected.json").read_text(encoding="utf-8"))
    assert model.score([Passage(**then["passage"])]).nats[0] == pytest.approx(then["nats"], rel=1e-4)
    assert model.generate([then["prompt"]], Sampling(temperature=0, max_tokens=10)) == [then["greedy"]]


@pytest.mark.parametrize("folder", stored("translator"), ids=lambda path: path.name)
def test_a_stored_translator_behaves_as_it_did(folder):
    if "lora" in folder.name:
        pytest.importorskip("peft")
    model, then = Translator.load(folder, "cpu"), json.loads((folder / "expected.json").read_text(encoding="utf-8"))
    assert model.forced_scores(then["sources"], then["targets"])["loss"] == pytest.approx(then["loss"], rel=1e-4)
    assert model.translate(then["sources"]) == then["translations"]


@pytest.mark.parametrize("folder", stored("run"), ids=lambda path: path.name)
def test_a_stored_run_goes_on_from_its_tokens_plan_and_checkpoint(folder, tmp_path):
    plan, reports = Plan.from_json((folder / "plan.json").read_text(encoding="utf-8")), []
    checkpoint = Path(shutil.copy(folder / "checkpoint.safetensors", tmp_path))
    train(open_tokens(folder), plan, report=reports.append, checkpoint=checkpoint)
    then = json.loads((folder / "expected.json").read_text(encoding="utf-8"))
    assert reports[0].step == then["step"] + 1
    assert reports[-1].validation_loss == pytest.approx(then["validation_loss"], rel=0.02)


def test_a_format_from_the_future_is_refused(tmp_path):
    (tmp_path / "model.json").write_text('{"format": 99}')
    with pytest.raises(UserError, match="Upgrade"):
        LanguageModel.load(tmp_path)
