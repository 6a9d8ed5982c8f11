"""Write a recipe out as YAML, with each setting explained by its docstring."""

import ast
import inspect
import json
import textwrap
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from .recipe import SECTIONS, Recipe


def explained(recipe: Recipe) -> str:
    return "\n".join(_lines(Recipe, recipe.as_dict(), indent="")) + "\n"


def _lines(config: type, values: dict[str, Any], indent: str) -> Iterator[str]:
    docstrings = _field_docstrings(config)
    for name, value in values.items():
        if isinstance(value, dict):
            yield from ["", *_comment(SECTIONS[name].__doc__, indent), f"{name}:"]
            yield from _lines(SECTIONS[name], value, indent + "  ")
        else:
            yield from _comment(docstrings[name], indent)
            yield f"{indent}{name}: {json.dumps(value, ensure_ascii=False)}"  # JSON's values are YAML's too


def _comment(text: str, indent: str) -> list[str]:
    return textwrap.wrap(text, 100, initial_indent=f"{indent}# ", subsequent_indent=f"{indent}# ")


def _field_docstrings(config: type) -> dict[str, str]:
    """Python drops the string under a field, so read it from the source."""
    (definition,) = ast.parse(inspect.getsource(config)).body
    return {
        ast.unparse(field.target): ast.literal_eval(following.value)
        for field, following in pairwise(ast.iter_child_nodes(definition))
        if isinstance(field, ast.AnnAssign) and isinstance(following, ast.Expr)
    }
