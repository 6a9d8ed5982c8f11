"""Stream the units of an XML file. No entity is expanded, and nothing that the file refers to is fetched."""

from collections.abc import Collection, Iterator
from typing import Any

from transformer.errors import UserError, brief, require

from ..formats import Opened


def units_in(found: Opened, *names: str) -> Iterator[Any]:
    """Each element with one of these names, in any namespace. It is gone once the next is asked for."""
    from lxml import etree

    tags = [f"{{*}}{name}" for name in names]
    parser = etree.XMLPullParser(tag=tags, encoding="utf-8", resolve_entities=False, load_dtd=False, no_network=True)
    try:
        for number, block in enumerate(found.blocks):
            require("<!ENTITY" not in block, _no_entities(found.name))
            parser.feed((block if number else block.lstrip()).encode())
            for _, unit in parser.read_events():
                require(next(unit.iter(etree.Entity), None) is None, _no_entities(found.name))
                yield unit
                unit.clear()
                while unit.getprevious() is not None and unit.getparent() is not None:
                    del unit.getparent()[0]
        parser.close()
    except etree.XMLSyntaxError as error:
        raise UserError(
            f"{found.name} is not well-formed XML ({brief(error.msg)}). Mend it, or export it again."
        ) from None


def text_in(element: Any, codes: Collection[str] = ()) -> str:
    """Without what the elements named in `codes` hold, which is the formatting of the original file."""
    if element is None:
        return ""
    pieces = [element.text or ""]
    for child in element:
        is_text = isinstance(child.tag, str) and child.tag.rpartition("}")[2] not in codes  # a comment has no name
        pieces += [text_in(child, codes) if is_text else "", child.tail or ""]
    return "".join(pieces)


def _no_entities(name: str) -> str:
    return f"{name} has XML entities of its own, which are never expanded. Write their text out."
