"""Pretrained starts, through the whole flow."""

import json

import mlflow
import pytest

import transformer
from tasks.tracking.models.loading import load_model, model_folder
from tasks.tracking.registry import Registry
from transformer.errors import UserError

from ...pairs import pairs
from ...speeches import speeches, write_json
from ..conftest import artifact, here, tags_of


@pytest.fixture
def tune(run_flow):
    def run(name, records, start, steps=20, **settings):
        return run_flow(name, records, steps, tiny=False, start_from=str(start), **settings)

    return run


@pytest.fixture(scope="module")
def parent(tmp_path_factory):
    """A Llama that knows a little of the speeches' language."""
    texts, folder = [each["transcript"] for each in speeches(40, offset=6000)], tmp_path_factory.mktemp("parent")
    sizes = {"width": 32, "layers": 2, "context": 64, "vocabulary": 400, "batch_size": 16}
    transformer.export(transformer.fit(texts, blocks="llama", steps=100, **sizes), folder, "transformers")
    return folder


def stored(model, pattern):
    with model_folder(here(), model) as folder:
        return list((folder / "artifacts" / "weights").glob(pattern))


@pytest.mark.slow
def test_a_tuned_model_beats_its_parent_and_later_versions_go_on_from_it_on_one_base(tune, parent):
    def run(count):
        settings = {"tuning": "lora", "lora_share": 1, "batch_size": 16, "learning_rate": 0.005}
        return tune("daily", speeches(count), parent, steps=200, from_champion=True, **settings)

    first, second = run(100), run(130)
    assert first.promoted
    assert "It beats its untuned parent" in first.reason
    assert "The difference could be chance" not in first.reason
    assert second.promoted
    assert not run(130).trained
    versions = Registry(here(), "daily").versions()
    assert [each.lineage.parent for each in versions] == [str(parent), "daily/1"]
    assert "pretrained.licence" in artifact(versions[1].run, "report.html")
    (older,), (newer,) = (stored(f"daily/{number}", "base/*.safetensors") for number in (1, 2))
    assert older.samefile(newer)

    settings = {"speaker": "Abraham Lincoln", "year": 1862, "seed": 3, "max_tokens": 10}
    served = mlflow.pyfunc.load_model("models:/daily@champion").predict(["The Union"], params=settings)
    assert served == load_model(here(), "daily", "cpu")(["The Union"], **settings)


@pytest.mark.slow
def test_a_version_that_is_only_its_parent_says_so_and_a_new_start_is_tried_afresh(
    tune, parent, repository, shell, tmp_path
):
    same = tune("same", speeches(100), parent, learning_rate=30, from_champion=True)
    assert same.promoted
    assert same.reason.startswith(f"It is {parent}, unchanged")
    tune("same", speeches(100), repository("gpt2"), from_champion=True)
    assert Registry(here(), "same").version(2).lineage.parent == str(repository("gpt2"))

    assert "this is gpt2" in shell.refusal("export", "same/2", tmp_path / "refused", "--format=gguf")
    assert not list(tmp_path.iterdir())
    compared = json.loads(shell("hustings", "compare", "same", parent, "--json").stdout)
    assert compared["difference"] == pytest.approx(0, abs=1e-6)


@pytest.mark.slow
def test_a_first_version_that_trails_its_parent_is_no_champion(tune, parent, tmp_path):
    """It is tuned on one kind of text, and judged on the kind that its parent knew."""
    shouted = [record | {"transcript": record["transcript"].upper()} for record in speeches(60)]
    known = write_json(tmp_path / "known.json", speeches(20, offset=6000))
    outcome = tune("trailing", shouted, parent, steps=10, gate_on=str(known), learning_rate=0.001)
    assert not outcome.promoted
    assert "does not beat its untuned parent" in outcome.reason


@pytest.mark.slow
def test_a_pretrained_translator_is_tuned_served_and_told_its_languages(tune, repository, shell, tmp_path):
    (source := tmp_path / "pairs.tsv").write_text("".join(f"{left}\t{right}\n" for left, right in pairs(600)))
    settings = {"source_language": "en", "target_language": "fr", "tuning": "full", "learning_rate": 0.01}
    outcome = tune("nllb", source, repository("nllb"), steps=200, steering=False, **settings)
    assert "It beats its untuned parent" in outcome.reason
    shell("hustings", "export", "nllb", tmp_path / "folder", "--format", "transformers")
    assert "As nllb/1, it scored BLEU" in (tmp_path / "folder" / "README.md").read_text()
    text = pairs(1, skip=700)[0][0]
    served = mlflow.pyfunc.load_model("models:/nllb@champion").predict([text])
    assert served == [shell("hustings", "translate", "nllb", text).stdout.strip()]
    assert shell("hustings", "translate", repository("nllb"), text, "--from", "German", "--to", "ja").stdout.strip()
    with pytest.raises(UserError, match="is a translator, and this recipe is a language model"):
        tune("mixed", speeches(60), repository("nllb"))


@pytest.mark.hub
@pytest.mark.slow
def test_a_hub_models_version_names_its_base_and_its_export_holds_it(tune, shell, tmp_path):
    outcome = tune("tuned", speeches(100), "hf:distilgpt2", steps=8, steering=False)
    assert outcome.promoted
    assert outcome.metrics["bits_per_byte"] < 1.5
    assert "pretraining" in tags_of("tuned", 1)["caveat"]
    settings = Registry(here(), "tuned").version(1).run.settings
    assert (len(settings["pretrained.revision"]), settings["pretrained.licence"]) == (40, "apache-2.0")
    assert not stored("tuned", "base/*.safetensors")

    shell("hustings", "export", "tuned", tmp_path / "whole")
    offline = {"HF_HOME": str(tmp_path / "empty"), "HF_HUB_OFFLINE": "1"}
    written = shell("hustings", "generate", tmp_path / "whole", "We", "--max-tokens=8", "--seed=0", **offline).stdout
    assert [written.removesuffix("\n")] == load_model(here(), "tuned", "cpu")(["We"], max_tokens=8, seed=0)
    assert "from the hub" in shell.refusal("generate", "tuned", "We", **offline)
