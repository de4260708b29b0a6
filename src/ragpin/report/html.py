"""Self-contained pages, with one look."""

from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined

from ragpin.text.printable import printable


def page(template: str, **values: object) -> str:
    return _environment().get_template(template).render(values)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("ragpin.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda it: printable(it) if type(it) is str else it,
    )
    environment.filters["kind"] = lambda block: type(block).__name__
    return environment
