import pytest
import yaml

from tasks.recipes.as_yaml import explained
from tasks.recipes.recipe import BUILT_IN, SETTINGS, dotted, load_recipe
from transformer.config import Budget
from transformer.errors import UserError


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_printed_recipe_explains_every_setting_and_loads_as_itself(tmp_path, name):
    recipe = load_recipe(name, tmp_path)
    text = explained(recipe)
    (tmp_path / "mine.yaml").write_text(text, encoding="utf-8")
    assert load_recipe("mine.yaml", tmp_path) == recipe
    assert {name for name, _ in dotted(yaml.safe_load(text))} == set(SETTINGS)
    assert text.count("# ") >= len(SETTINGS)


def test_short_names_are_unambiguous():
    assert len({name.rpartition(".")[2] for name in SETTINGS}) == len(SETTINGS)


def test_a_new_budget_replaces_the_recipes(tmp_path):
    assert load_recipe("speeches", tmp_path, steps=20, minutes=None).budget == Budget(steps=20)


def test_a_file_names_its_model_and_its_paths_start_at_the_folder(tmp_path):
    (tmp_path / "debates.yaml").write_text("source: [a.json, b]\nmodel:\ntraining:\n  learning_rate: 1e-2\n", "utf-16")
    recipe = load_recipe("debates.yaml", tmp_path, {"width": "64"})
    assert (recipe.name, recipe.model.width, recipe.training.learning_rate) == ("debates", 64, 0.01)
    assert recipe.source == (str(tmp_path / "a.json"), str(tmp_path / "b"))


def test_only_what_shapes_the_model_is_part_of_the_method(tmp_path):
    def method(**settings):
        return load_recipe("speeches", tmp_path, settings).method()

    assert method() == method(name="x", source="y", device="cpu", seed=0, minutes="10")
    assert method() != method(seed=1)
    assert method() != method(minutes=9)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"model.widht": 64}, "no setting 'model.widht'.*'model.width'"),
        ({"modle": {"layers": 2}}, "'model.layers'"),
        ({"learning-rate": 1}, "'training.learning_rate'"),
        ({"width": "wide"}, "model.width: .*integer.*'wide'"),
        ({"width": 100, "heads": 3}, "multiple"),
        ({"precision": "half"}, "bfloat16"),
        ({"minutes": 1, "steps": 1}, "exactly one"),
        ({"minutes": "nan"}, "above 0"),
        ({"device": "gpu"}, "cuda"),
        ({"name": "x' or name like '%"}, "cannot name a model"),
        ({"source": "https://me:secret@example.org/a.tgz"}, "netrc"),
    ],
)
def test_a_mistake_is_refused_with_its_remedy(tmp_path, settings, message):
    with pytest.raises(UserError, match=message):
        load_recipe("speeches", tmp_path, settings)
