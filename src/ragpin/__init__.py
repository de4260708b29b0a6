"""A DVC-versioned evaluation pipeline and regression gate for retrieval-augmented generation."""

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
