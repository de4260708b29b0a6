"""A DVC-versioned evaluation pipeline and regression gate for retrieval-augmented generation.

`evaluate` and `compare` score runs from Python, with no project. To read the source, start with the
stages in `ragpin.pipeline`, or follow a command from `ragpin.cli` into `ragpin.commands`.
"""

from typing import TYPE_CHECKING, Any

from ragpin.errors import UserError

if TYPE_CHECKING:
    from ragpin.api import Evaluation, compare, evaluate

__all__ = ["Evaluation", "UserError", "compare", "evaluate"]


def __getattr__(name: str) -> Any:
    """The API is imported on first use, so that commands start quickly."""
    if name not in __all__:
        raise AttributeError(name)
    from ragpin import api

    return getattr(api, name)
