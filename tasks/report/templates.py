"""Fill in a page. Every value is escaped, but for the plots."""

from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

TEMPLATES = Environment(loader=FileSystemLoader(Path(__file__).parent), autoescape=True, undefined=StrictUndefined)


def render(template: str, **values: object) -> str:
    return TEMPLATES.get_template(template).render(values)
