"""How each family of translators is told what to translate from and to."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from ...errors import require

Languages = tuple[str, str]
T5_FAMILY = ("t5", "mt5", "umt5")
SAME_LANGUAGE = 1  # the distance of no from nb


@dataclass(frozen=True)
class Direction:
    languages: Languages
    prefix: str = ""
    """Goes before each source: T5's instruction, or Marian's >>fra<<."""
    codes: Languages | None = None
    """The tokenizer's names for the two languages, as M2M100, NLLB and mBART have."""


def direction_for(name: str, config: dict, tokenizer: Any, asked: Languages, will_learn: bool) -> Direction:
    """A language that is not asked for is the model's own. One that `will_learn` may be new to a T5."""
    if config.get("model_type") in T5_FAMILY:
        return _for_t5(name, config, (asked[0] or "en", asked[1] or "fr"), will_learn)
    if codes := _language_codes(tokenizer):
        require(asked[1], f"{name} translates into many languages. Name one, with --to or target_language.")
        languages = asked[0] or "en", asked[1]
        return Direction(languages, codes=(_code(name, languages[0], codes), _code(name, languages[1], codes)))

    source, target = (getattr(tokenizer, side, None) or "" for side in ("source_lang", "target_lang"))
    targets = {each.strip("<>"): each for each in getattr(tokenizer, "supported_language_codes", [])}
    own = _single_language(source), "" if targets else _single_language(target)
    languages = asked[0] or own[0] or "en", asked[1] or own[1]
    require(languages[1], f"{name} does not say what it translates into. Name that, with --to or target_language.")
    for side, wanted, fixed in zip(("from", "to"), languages, own, strict=True):
        require(not fixed or _closest(wanted, [fixed]), f"{name} translates only {side} {_name(fixed or wanted)}.")
    return Direction(languages, f"{targets[_code(name, languages[1], targets)]} " if targets else "")


def _for_t5(name: str, config: dict, languages: Languages, will_learn: bool) -> Direction:
    source, target = map(_name, languages)
    prefix = f"translate {source} to {target}: "
    tasks = (each.get("prefix", "") for each in (config.get("task_specific_params") or {}).values())
    known = [each for each in tasks if each.startswith("translate ")]
    listed = ", ".join(each.removeprefix("translate ").rstrip(": ") for each in known)
    is_known = will_learn or not known or prefix in known
    require(is_known, f"{name} does not translate {source} to {target}, but only {listed}.")
    return Direction(languages, prefix)


def _language_codes(tokenizer: Any) -> list[str]:
    if not hasattr(tokenizer, "src_lang"):
        return []
    return list(getattr(tokenizer, "lang_code_to_id", None) or tokenizer.all_special_tokens)


def _code(name: str, language: str, codes: Iterable[str]) -> str:
    code = _closest(language, codes)
    require(code, f"{name} has no code for {_name(language)}. Choose a model that knows it.")
    return code


def _closest(language: str, codes: Iterable[str]) -> str:
    """fra_Latn, fr_XX or fra for fr. A region or a script decides only between codes of one language."""
    from langcodes import tag_distance

    tags = {code: code.removesuffix("_XX") for code in codes}
    own = _single_language(language)
    theirs = {code: each for code, tag in tags.items() if (each := _single_language(tag))}
    same = [code for code, each in theirs.items() if own and tag_distance(own, each) <= SAME_LANGUAGE]
    return min(same, key=lambda code: tag_distance(language, tags[code]), default="")


def _single_language(tag: str) -> str:
    """fr for fra_Latn. Nothing for what is no tag, or stands for a group of languages as Marian's "roa" does."""
    from langcodes import Language, tag_is_valid

    if not tag_is_valid(tag):
        return ""
    language = Language.get(tag).prefer_macrolanguage()
    return "" if language.language_name().endswith("languages") else language.language or ""


def _name(tag: str) -> str:
    from langcodes import Language

    return Language.get(code).language_name() if (code := _single_language(tag)) else tag
