"""A recipe: a corpus and the settings of every stage, read from YAML and checked before any work."""

import difflib
import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, fields, is_dataclass, replace
from pathlib import Path
from typing import Any

import yaml
from pydantic import TypeAdapter, ValidationError

from transformer.config import Budget, ModelConfig, TokenizerConfig, TrainingConfig, check_device_name
from transformer.errors import UserError, require

from ..corpus.languages import base_code
from ..corpus.readers.settings import PairConfig, ReadingConfig
from ..corpus.sources.addresses import absolute, check_source, masked, public
from ..corpus.splits import SplitConfig
from ..metrics.settings import EvaluationConfig
from .gate_settings import GateConfig
from .model_names import check_model_name, is_model_name

BUILT_IN = {path.stem: path for path in sorted(Path(__file__).parent.glob("*.yaml"))}


def direction_of(languages: Iterable[str]) -> str:
    return " to ".join(filter(None, languages))


def task_of(direction: str) -> str:
    return f"a translator from {direction}" if direction else "a language model"


@dataclass(frozen=True, kw_only=True)
class Recipe:
    name: str
    """The registered model's name."""
    description: str = ""
    """One line on what the recipe is for."""
    source: tuple[str, ...] = ()
    """A URL, a file, an archive or a folder; or a list of them."""
    start_from: str = ""
    """Start from the weights and the tokenizer of a MODEL: NAME, NAME/3, a folder or hf:OWNER/NAME."""
    from_champion: bool = False
    """Go on from this model's champion once it has one, so that `start_from` serves only the first run."""
    device: str = "auto"
    """auto, cpu, mps, cuda or cuda:N."""
    notify: tuple[str, ...] = field(default=(), repr=False)
    """Apprise URLs that hear of failures, verdicts and screened data, such as slack://… or a webhook's https://…."""
    budget: Budget = field(default_factory=lambda: Budget(minutes=10))
    reading: ReadingConfig = field(default_factory=ReadingConfig)
    pairs: PairConfig = field(default_factory=PairConfig)
    split: SplitConfig = field(default_factory=SplitConfig)
    tokenizer: TokenizerConfig = field(default_factory=TokenizerConfig)
    model: ModelConfig = field(default_factory=ModelConfig)
    training: TrainingConfig = field(default_factory=TrainingConfig)
    evaluation: EvaluationConfig = field(default_factory=EvaluationConfig)
    gate: GateConfig = field(default_factory=GateConfig)

    def __post_init__(self) -> None:
        check_model_name(self.name)
        check_device_name(self.device)
        require(self.source, "The recipe names no source. Add one, or pass --source.")
        for name, value in {"start_from": self.start_from, "pretrained": self.tokenizer.pretrained}.items():
            require("://" not in value, f"{name} takes a name or a path, and not a URL.")
        for source in (*self.source, *self.gate.gate_on):
            check_source(source)
        require(all("://" in each for each in self.notify), "notify takes URLs, such as slack://… or https://….")
        require(
            not self.evaluation.wordnet or base_code(self.pairs.languages[1]) == "en",
            "WordNet's synonyms are English, and the target language is not. Set wordnet to false.",
        )

    @property
    def direction(self) -> str:
        """Such as "en to fr", for a translator."""
        return direction_of(self.pairs.languages)

    def as_dict(self) -> dict[str, Any]:
        """Every setting, fit to be recorded."""
        gate = replace(self.gate, gate_on=tuple(map(public, self.gate.gate_on)))
        shown = replace(self, source=tuple(map(public, self.source)), notify=tuple(map(masked, self.notify)), gate=gate)
        return RECIPE.dump_python(shown, mode="json")

    def method(self) -> dict[str, Any]:
        """The settings that shape the model. Defaults are left out, so adding a setting changes nothing."""
        settings = RECIPE.dump_python(self, mode="json", exclude_defaults=True)
        shaping = ("start_from", "from_champion", "budget", "pairs", "split", "tokenizer", "model", "training")
        return {name: value for name, value in settings.items() if name in shaping}

    def changes(self) -> dict[str, Any]:
        """The settings that are not at their defaults, by full name. With no file, they load as this recipe."""
        return dict(dotted(RECIPE.dump_python(self, mode="json", exclude_defaults=True)))

    def changed(self, overrides: Mapping[str, Any], folder: Path) -> Recipe:
        return _resolved(self.changes(), _by_full_name(overrides), folder)


RECIPE = TypeAdapter(Recipe)
LISTS = ("source", "notify", "gate.gate_on")  # one value may be written without brackets
SECTIONS: dict[str, Any] = {each.name: each.type for each in fields(Recipe) if is_dataclass(each.type)}
SETTINGS = [each.name for each in fields(Recipe) if each.name not in SECTIONS] + [
    f"{name}.{each.name}" for name, section in SECTIONS.items() for each in fields(section)
]


def load_recipe(recipe: str, folder: Path, overrides: Mapping[str, Any] | None = None, **options: Any) -> Recipe:
    """A built-in recipe, a YAML file or nothing, changed by `overrides` and by the `options` that are not None.

    Relative paths, to the file and to its sources, start at `folder`.
    """
    settings = _read(recipe, folder) if recipe else {}
    given = {name: value for name, value in options.items() if value is not None}
    return _resolved(settings, _by_full_name(overrides or {}) | _by_full_name(given), folder)


def recorded_recipe(recipe: str) -> Recipe:
    """From the JSON of a lineage. Its URLs have lost their secrets, so it can read a copy but not fetch one."""
    return _validate(_by_full_name(json.loads(recipe)))


def _resolved(settings: dict[str, Any], changes: dict[str, Any], folder: Path) -> Recipe:
    if any(name.startswith("budget.") for name in changes):  # a new budget replaces the old, whatever its unit
        settings = {name: value for name, value in settings.items() if not name.startswith("budget.")}
    checked = _validate(settings | changes)
    tokenizer, parent = checked.tokenizer.pretrained, checked.start_from
    return replace(
        checked,
        source=tuple(absolute(source, folder) for source in checked.source),
        gate=replace(checked.gate, gate_on=tuple(absolute(source, folder) for source in checked.gate.gate_on)),
        # A folder named like a registered model is spelled ./NAME.
        start_from=parent if not parent or is_model_name(parent) else absolute(parent, folder),
        tokenizer=replace(
            checked.tokenizer, pretrained=absolute(tokenizer, folder) if tokenizer.endswith(".json") else tokenizer
        ),
    )


def _read(recipe: str, folder: Path) -> dict[str, Any]:
    path = BUILT_IN.get(recipe) or folder / Path(recipe).expanduser()
    require(
        path.is_file(),
        f"There is no recipe '{recipe}'.{nearest(recipe, list(BUILT_IN))} "
        f"Name a YAML file or one of: {', '.join(BUILT_IN)}.",
    )
    try:
        written = yaml.safe_load(path.read_bytes()) or {}
    except yaml.YAMLError as error:
        raise UserError(f"{recipe} is not valid YAML: {' '.join(str(error).split())}") from None
    require(isinstance(written, dict), f"{recipe} is not a recipe. `hustings recipes speeches` prints one.")
    return {"name": path.stem, **_by_full_name(written)}


def dotted(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """{"model": {"width": 64}} as ("model.width", 64)."""
    for key, value in settings.items():
        if isinstance(value, Mapping):
            yield from dotted(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def nearest(word: str, known: list[str]) -> str:
    matches = difflib.get_close_matches(word, known, n=1)
    return f" Did you mean '{matches[0]}'?" if matches else ""


def _by_full_name(settings: Mapping[str, Any]) -> dict[str, Any]:
    # YAML reads a section whose lines are all commented out as null.
    return {full_name(key): value for key, value in dotted(settings) if value is not None or key not in SECTIONS}


def full_name(key: str) -> str:
    """`width` is short for `model.width`."""
    names = {name.rpartition(".")[2]: name for name in SETTINGS} | {name: name for name in SETTINGS}
    if key not in names:
        closest = difflib.get_close_matches(key.rpartition(".")[2], names, n=1, cutoff=0)[0]
        raise UserError(
            f"There is no setting '{key}'. The nearest is '{names[closest]}'; `hustings recipes NAME` lists all."
        )
    return names[key]


def _validate(settings: dict[str, Any]) -> Recipe:
    nested: dict[str, Any] = {}
    for name, value in settings.items():
        section, _, key = name.rpartition(".")
        is_one = name in LISTS and isinstance(value, str)
        (nested.setdefault(section, {}) if section else nested)[key] = [value] if is_one else value
    try:
        return RECIPE.validate_python(nested)
    except ValidationError as errors:
        error = errors.errors()[0]
        where = ".".join(map(str, error["loc"]))
        given = "" if where.startswith("notify") else f", not {error['input']!r}"
        problem = error.get("ctx", {}).get("error") or error["msg"] + given
        raise UserError(f"{where}: {problem}" if where else str(problem)) from None
