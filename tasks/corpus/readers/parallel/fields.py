"""Tell which column or file holds the sources, and which the targets."""

import re
from collections.abc import Sequence
from functools import lru_cache

from transformer.errors import UserError, brief, require

from ...languages import CODES, base_code, english_name, englishness, same_language, tag_of
from ...ledger import Ledger
from ..records.tables import Table, heading
from ..sentences import IDS, NUMBERS, instead_of_sentences
from ..settings import PairConfig

ROLES = (
    *(("source", "target"), ("src", "tgt"), ("src", "trg"), ("src", "ref"), ("source", "reference")),
    *(("input", "output"), ("original", "translation")),
)
ROLE_NAMES = {role for roles in ROLES for role in roles}
FILLERS = re.compile(r"(?<![^\W_])(text|sentences?|words?|phrase)(?![^\W_])")
NAME_WORDS = 4
TWO_LANGUAGES = re.compile(
    r"(?<![^\W_])([a-z]{2,3}(?:_[A-Z][A-Za-z]+)?)[-_2]([a-z]{2,3}(?:_[A-Z][A-Za-z]+)?)(?![^\W_])"
)
REMEDY = "Set source_field and target_field"

Sides = tuple[str, str]


class OtherLanguages(UserError):
    """A file is in languages that were not asked for."""


class PairFields:
    """A label is a name for one side: a language, a role such as `source`, or what the user set."""

    def __init__(self, config: PairConfig, ledger: Ledger) -> None:
        self.ledger, self.named = ledger, config.named
        self.fields = heading(config.source_field), heading(config.target_field)
        self._names = {heading(english_name(each)): each for each in self.named if each}
        self._found: Sides | None = None
        self.language_in = lru_cache(10_000)(self._language_in)

    def is_label(self, name: str) -> bool:
        return bool(self.language_in(name)) or name in ROLE_NAMES or (name in self.fields and bool(name))

    def is_header(self, cells: list[str]) -> bool:
        names = [heading(cell) for cell in cells if len(cell) < 100 and not cell.strip().isdigit()]
        labels = {self.language_in(name) or _bare(name) for name in names if self._is_heading(name)}
        return len(labels) >= 2

    def _is_heading(self, name: str) -> bool:
        return self.is_label(name) or _bare(name) in ROLE_NAMES

    def _language_in(self, name: str) -> str:
        """Its tag, if it is a common language or one that was named. "English sentences" and "text_en" count too."""
        bare = _bare(name)
        if name in self.named or bare in self.named:
            return tag_of(bare) or bare
        tag = tag_of(self._names.get(bare, bare))
        is_named = any(same_language(tag, each) for each in self.named if each)
        # Many short words are the code of some language, but none comes with a script.
        return tag if is_named or base_code(tag) in CODES or re.search(r"-[a-z]{4}\b", tag) else ""

    def by_label(self, fields: Sequence[str], name: str, are_languages: bool = False) -> Sides | None:
        """The source's field and the target's, if their names say which they are."""
        languages = {each: tag for each in fields if (tag := tag_of(each) if are_languages else self.language_in(each))}
        if all(self.fields):
            sides = _find(self.fields, fields, languages)
            require(sides, _not_both(name, fields, self.fields))
            return sides
        if sides := _find(self.named, fields, languages) or _find_roles(fields):
            return sides
        if any(self.named):
            matches = [len(_matching(each, languages)) for each in self.named]
            if len(languages) > 1 or (languages and are_languages and not any(matches)):
                kind = UserError if all(matches) else OtherLanguages  # one of them may match several
                raise kind(_not_both(name, fields, self.named))
        if len(languages) == 1 and len(fields) == 2 and are_languages:
            return self._beside_a_role(fields, languages, name)
        return self._as_before(languages, name) if len(languages) == 2 else None

    def _beside_a_role(self, fields: Sequence[str], languages: dict[str, str], name: str) -> Sides:
        """A catalogue gives only the language of its translations. Its originals are taken to be in the other."""
        ((field, tag),) = languages.items()
        other = fields[1 - fields.index(field)]
        if not any(self.named):
            return self._as_before({each: languages.get(each, "en") for each in fields}, name)
        return (field, other) if same_language(tag, self.named[0]) else (other, field)

    def _as_before(self, languages: dict[str, str], name: str) -> Sides:
        """With no languages named, the first file sets them, so that a corpus goes one way."""
        (first, source), (second, target) = languages.items()
        if not self._found:
            self._found = source, target
            self.ledger.note(f"found {source}, then {target}")
            return first, second
        if sides := _find(self._found, (), languages):
            return sides
        raise UserError(
            f"{name} is in {source} and {target}, but other files are in {' and '.join(self._found)}. "
            "Set source_language and target_language."
        )

    def goes_forwards(self, languages: Sides, name: str) -> bool | None:
        """Whether a row in these languages has its source first. It is None if they are not those wanted."""
        tags = {"first": tag_of(languages[0]), "second": tag_of(languages[1])}
        if not all(tags.values()) or tags["first"] == tags["second"]:
            return True
        sides = _find(self.named, (), tags) if any(self.named) else self._as_before(tags, name)
        return sides[0] == "first" if sides else None

    def in_table(self, table: Table, are_languages: bool = False) -> Sides:
        sides = self.by_label(table.fields, table.name, are_languages)
        if not sides:
            require(not are_languages, f"{table.name} is in {table.listing()}. Set the two languages to use.")
            return self._by_place(table)
        for field in sides:
            self.require_sentences(f"{table.name}: '{field}'", field, table.texts(field))
        return sides

    def require_sentences(self, where: str, label: str, cells: Sequence[str]) -> None:
        """A side that is named by its role may be anything that a model can write, such as a date or a sum."""
        kind = "" if all(self.fields) else instead_of_sentences(cells)
        is_meant = kind in (NUMBERS, IDS) and _bare(label) in ROLE_NAMES
        require(not kind or is_meant, f"{where} holds {kind}, not sentences. {REMEDY} to the two sides.")

    def _by_place(self, table: Table) -> Sides:
        columns = {each: table.texts(each) for each in table.fields if each != "split" and not table.is_nested(each)}
        usual = filter(table.is_usual, columns)
        kinds = {each: instead_of_sentences(columns[each]) for each in usual if "".join(columns[each]).strip()}
        fields = [each for each, kind in kinds.items() if not kind]
        words = {each: sum(len(cell.split()) for cell in columns[each]) / len(table) for each in fields}
        if len(fields) > 2 and (longest := sorted(words.values()))[-3] < min(NAME_WORDS, longest[-2] / 2):
            fields = [each for each in fields if words[each] >= longest[-2]]  # the others are names and the like
        if len(fields) == 3 and fields == table.fields == ["1", "2", "3"] and not table.name.lower().endswith(".csv"):
            fields.pop()
        if len(fields) != 2:
            others = "".join(f" Column {each} holds {kind}." for each, kind in list(kinds.items())[:5] if kind)
            raise UserError(
                f"{table.name} does not have two columns of sentences, but {table.listing()}.{others} {REMEDY}."
            )
        for field in (each for each in kinds if each not in fields):
            self.ledger.note(f"left out column {field}, which holds {kinds[field] or 'other text'}", table.name)

        first, second = self._as_its_name_says(table.name, fields)
        if self.named.count("en") == 1:  # Tatoeba has English first, whichever way it is to be used
            english, other = (first, second) if self.named[0] == "en" else (second, first)
            if englishness(columns[other]) > 2 * englishness(columns[english]) + 1:
                first, second = second, first
        if any(self.named) and len(set(self.named)) == 2:
            self.ledger.note(f"took column {first} for {self.named[0]}, and {second} for {self.named[1]}")
        return first, second

    def _as_its_name_says(self, name: str, columns: list[str]) -> Sides:
        """The columns of news.de-en.tsv are in those languages."""
        spelt = reversed(TWO_LANGUAGES.findall(name.rpartition("/")[2]))
        both = next((each for each in spelt if all(map(self.language_in, each)) and each[0] != each[1]), None)
        if not both or not (sides := self.by_label(both, name)):
            return columns[0], columns[1]
        return columns[both.index(sides[0])], columns[both.index(sides[1])]

    def looks_like_headings(self, cells: Sequence[str]) -> bool:
        """Of a first row whose headings do not tell the sides apart, as `sentence1` and `sentence2` do not."""
        names = [heading(cell) for cell in cells]
        is_known = any(self._is_heading(name) or FILLERS.fullmatch(name.rstrip("_ 0123456789")) for name in names)
        return is_known and all(len(name) > 3 and re.fullmatch(r"[\w-]+( [\w-]+)?", name) for name in names)


def _bare(name: str) -> str:
    return FILLERS.sub("", name).strip(" _-/") or name


def _find(wanted: Sides, fields: Sequence[str], languages: dict[str, str]) -> Sides | None:
    source, target = ([each] if each in fields else _matching(each, languages) for each in wanted)
    return (source[0], target[0]) if len(source) == len(target) == 1 and source != target else None


def _matching(wanted: str, languages: dict[str, str]) -> list[str]:
    """pt matches pt_BR, unless a plain pt is there too."""
    exact = [field for field, tag in languages.items() if tag == tag_of(wanted)]
    return exact or [field for field, tag in languages.items() if same_language(tag, wanted)]


def _find_roles(fields: Sequence[str]) -> Sides | None:
    named = {_bare(field): field for field in fields} | {field: field for field in fields}
    return next(((named[first], named[second]) for first, second in ROLES if {first, second} <= named.keys()), None)


def _not_both(name: str, fields: Sequence[str], asked: Sides) -> str:
    found = brief(", ".join(fields), 300)
    return f"{name}: found {found}, but not both of {asked[0]} and {asked[1]}. {REMEDY}, or the languages."
