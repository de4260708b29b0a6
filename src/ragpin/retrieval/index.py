"""A built index."""

from typing import TYPE_CHECKING, NamedTuple

from ragpin.retrieval.settings import IndexSettings

if TYPE_CHECKING:
    import pyarrow as pa


class Index(NamedTuple):
    settings: IndexSettings
    tables: dict[str, "pa.Table"]
    revision: str | None = None
    """This is the revision of the embedding model, if the index has one."""
