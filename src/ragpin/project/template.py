"""The params and the example that `ragpin init` copies: this repository's own."""

from pathlib import Path

_PACKAGE = Path(__file__).parents[1]


def template(name: str) -> Path:
    """Return its path inside an installed wheel, or in the checkout that is being run."""
    packaged = _PACKAGE / "template"
    return (packaged if packaged.is_dir() else _PACKAGE.parents[1]) / name
