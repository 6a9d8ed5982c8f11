"""Files that hold both sides, and name their languages. Each unit becomes a record with a text for each language."""

import re
from collections.abc import Iterator
from typing import Any

from transformer.errors import UserError, brief

from ...languages import tag_of
from ..formats import Format, Opened
from ..records.tables import Table, from_records
from .xml_units import text_in, units_in

Unit = dict[str, str]
XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
INLINE_CODES = ("bpt", "ept", "it", "ph", "ut")
UNTRANSLATED = ("new", "needs-translation")  # the target of such a unit is a copy of its source
MOST_CATALOGUE_CHARACTERS = 50 * 2**20


def translations_in(found: Opened) -> Iterator[Table]:
    """The source's column comes first."""
    read = {Format.TMX: _tmx, Format.XLIFF: _xliff, Format.WMT: _wmt, Format.PO: _gettext}[found.format]
    return from_records(found.name, read(found), "unit")


def _tmx(found: Opened) -> Iterator[Unit]:
    original = ""
    for element in units_in(found, "header", "tu"):
        if element.tag.endswith("header"):
            original = element.get("srclang", "").lower()
            continue
        unit = {
            (variant.get(XML_LANG) or variant.get("lang") or "").lower(): text_in(segment, INLINE_CODES)
            for variant in element.iterchildren("{*}tuv")
            for segment in variant.iterchildren("{*}seg")
        }
        yield {original: unit[original]} | unit if original in unit else unit


def _xliff(found: Opened) -> Iterator[Unit]:
    """Version 1 has a trans-unit where version 2 has a segment."""
    for unit in units_in(found, "trans-unit", "segment"):
        around = {key: value for each in [unit, *unit.iterancestors()][::-1] for key, value in each.items()}
        if around.get("translate") == "no":
            continue
        source, target = unit.find("{*}source"), unit.find("{*}target")
        is_translated = target is not None and target.get("state") not in UNTRANSLATED
        translation = text_in(target, INLINE_CODES) if is_translated else ""
        yield _unit(
            (around.get("source-language") or around.get("srcLang"), text_in(source, INLINE_CODES)),
            (around.get("target-language") or around.get("trgLang"), translation),
        )


def _wmt(found: Opened) -> Iterator[Unit]:
    """Of several references, the first is taken."""
    for document in units_in(found, "doc"):
        source, reference = document.find("src"), document.find("ref")
        if source is None or reference is None:
            raise UserError(f"{found.name} has a document without a <src> or a <ref>. Give the file that has both.")
        translations = {segment.get("id"): text_in(segment) for segment in reference.iter("seg")}
        for segment in source.iter("seg"):
            translation = translations.get(segment.get("id"), "")
            yield _unit((source.get("lang"), text_in(segment)), (reference.get("lang"), translation))


def _gettext(found: Opened) -> Iterator[Unit]:
    """A fuzzy translation is a program's guess, and counts as none."""
    from translate.storage.pypo import pofile

    text = found.whole(MOST_CATALOGUE_CHARACTERS)
    try:
        catalogue = pofile.parsestring(_declared_as_utf8(text).encode())
        language = catalogue.parseheader().get("Language")
        entries = [(_forms(each.source), _forms(each.target), each) for each in catalogue.units]
    except Exception as error:  # the library raises whatever a damaged file leads it to
        raise UserError(f"{found.name} is not a valid gettext catalogue ({brief(error)}). Mend or remove it.") from None
    for sources, targets, entry in entries:
        # Other languages than those with one singular and one plural have forms that no source matches.
        both = zip(sources, targets if len(targets) == 2 else targets[:1], strict=False)
        for source, target in both if entry.istranslatable() else ():
            yield _unit((None, source), (language, "" if entry.isfuzzy() else target))


def _declared_as_utf8(catalogue: str) -> str:
    """The library would decode it a second time, as its header says."""
    return (
        re.sub(r"charset=[\w-]+", "charset=UTF-8", catalogue, count=1) if '"Content-Type:' in catalogue else catalogue
    )


def _forms(text: Any) -> list[str]:
    return [str(each) for each in getattr(text, "strings", [text or ""])]


def _unit(source: tuple[str | None, str], target: tuple[str | None, str]) -> Unit:
    """A side whose language is not given goes by its role."""
    first, second = (language if tag_of(language or "") else None for language in (source[0], target[0]))
    if first and second and tag_of(first) == tag_of(second):
        first = second = None
    return {first or "source": source[1], second or "target": target[1]}
