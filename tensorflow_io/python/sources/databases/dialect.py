"""What the SQL source needs to know of one kind of database."""

from __future__ import annotations

import abc
from collections.abc import Generator, Mapping, Sequence
from typing import Any

#: In the metadata of a column whose values are sorted otherwise than the type they are read as.
MIXED = b"mixed"


class Statement:
    """Collects the parameters of one statement: the user's, and then ours."""

    def __init__(self, parameters: Any, mark: str) -> None:
        self.parameters = dict(parameters) if isinstance(parameters, dict) else list(parameters)
        self._mark = mark

    def bind(self, value: Any) -> str:
        number = len(self.parameters) + 1
        if isinstance(self.parameters, dict):
            self.parameters[f"tfio_{number}"] = value
            return f":tfio_{number}"
        self.parameters.append(value)
        return self._mark.format(number)


class Dialect(abc.ABC):
    """A column is an Arrow field, with whatever else the dialect needs in its metadata."""

    name: str
    #: A parameter, given its number.
    mark = "?"
    #: Whether it has ROW_NUMBER.
    numbers_rows = True

    @abc.abstractmethod
    def describe(self, query: str, parameters: Any, table: Mapping[str, Any]) -> list[Any]:
        """All the columns of the query."""

    @abc.abstractmethod
    def batches(self, sql: str, parameters: Any, schema: Any) -> Generator[Any, None, None]:
        """Runs a statement. Its columns are those of `schema`, selected by `output`."""

    def source(self, query: str, fields: Sequence[Any]) -> str:
        return f"(\n{query}\n) AS q"

    def column(self, field: Any) -> str:
        return 'q."{}"'.format(field.name.replace('"', '""'))

    def output(self, field: Any) -> str:
        return self.column(field)

    def operand(self, field: Any, value: Any, statement: Statement) -> str:
        """A parameter that compares with the column."""
        return statement.bind(value)

    def compared(self, field: Any) -> str:
        return self.column(field)
