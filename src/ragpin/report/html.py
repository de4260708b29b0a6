"""Self-contained pages, with one look."""

from functools import cache
from pathlib import Path

from jinja2 import ChoiceLoader, Environment, FileSystemLoader, PackageLoader, StrictUndefined

from ragpin.text.printable import printable


def page(template: str, also: Path | None = None, /, **values: object) -> str:
    """Render a template. `also` names another folder of templates."""
    return _environment(also).get_template(template).render(values)


@cache
def _environment(also: Path | None) -> Environment:
    environment = Environment(
        loader=ChoiceLoader([PackageLoader("ragpin.report"), FileSystemLoader(also or [])]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.filters["kind"] = lambda block: type(block).__name__
    return environment
