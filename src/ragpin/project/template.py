"""The pipeline and the example that `ragpin init` copies: this repository's own."""

from pathlib import Path

_PACKAGE = Path(__file__).parents[1]


def template(name: str) -> Path:
    """From inside an installed wheel, or from the checkout that the package is run from."""
    packaged = _PACKAGE / "template"
    if not packaged.is_dir():
        return _PACKAGE.parents[1] / name
    return packaged / name if (packaged / name).exists() else packaged / f"{name}.in"
