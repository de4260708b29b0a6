"""The one place where a file's column names are mapped onto ragpin's."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self

from ragpin.formats.records import Record, field_name

Aliases = Mapping[str, Sequence[str]]
"""Aliases list the names of each field's column, best first, as `field_name` spells them."""


def known_names(aliases: Aliases) -> list[str]:
    return [name for names in aliases.values() for name in names]


class Columns:
    """This decides which column holds each field, whatever the case and spacing of its name.

    The choice is made once for all rows, so that a blank cell never takes another column's value.
    Fields choose in order, and one with several names passes over a column that is taken:
    `id` is a document's ID only if it is not the query's.
    """

    def __init__(self, written: Iterable[str], aliases: Aliases) -> None:
        spellings: dict[str, str] = {}
        for name in written:
            spellings.setdefault(field_name(name), name)
        self._chosen: dict[str, str] = {}
        for field, names in aliases.items():
            for name in names:
                if name in spellings and (len(names) == 1 or name not in self._chosen.values()):
                    self._chosen[field] = name
                    break
        self.found = {field: spellings[name] for field, name in self._chosen.items()}
        """This maps each field that has a column to the column's name as it is written."""
        self.others = [name for name in spellings.values() if name not in self.found.values()]

    @classmethod
    def of(cls, records: Iterable[Record], aliases: Aliases) -> Self:
        """Choose among the columns that any of the records has."""
        return cls(dict.fromkeys(name for record in records for name in record.fields), aliases)

    def fields(self, row: Mapping[str, Any]) -> dict[str, Any]:
        """Return the row's cells under our names. A field that the row lacks is left out."""
        return {field: row[name] for field, name in self._names_in(row).items()}

    def rest(self, row: Mapping[str, Any]) -> dict[str, Any]:
        """Return the cells that `fields` does not, under their own names."""
        used = self._names_in(row).values()
        return {name: cell for name, cell in row.items() if name not in used}

    def _names_in(self, row: Mapping[str, Any]) -> dict[str, str]:
        if all(name in row for name in self.found.values()):
            return self.found
        # Each line of a JSON file may spell a name in its own way.
        spellings = {field_name(name): name for name in reversed(list(row))}
        return {field: spellings[name] for field, name in self._chosen.items() if name in spellings}
