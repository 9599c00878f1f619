"""The rows of a SQL query. The engines differ only in their `Dialect`."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Mapping, Sequence
from typing import Any

from tensorflow_io.python.sources.columns import conditions
from tensorflow_io.python.sources.columns.from_arrow import pyarrow
from tensorflow_io.python.sources.columns.leaves import Leaf, named
from tensorflow_io.python.sources.databases import base, predicates, values
from tensorflow_io.python.sources.databases.dialect import MIXED, Dialect, Statement

# A final semicolon, and any comments after it, could not stand inside parentheses.
_ENDING = re.compile(r";(?:\s|;|--[^\n'\"]*(?:\n|\Z))*\Z")


class SqlSource(base.Database):
    def __init__(
        self,
        dialect: Dialect,
        query: str,
        parameters: Any = None,
        filter: conditions.Condition | None = None,
        key: str | None = None,
        parts: int = 1,
        *,
        table: Mapping[str, Any],
        found: Any = None,
    ) -> None:
        if not isinstance(query, str) or not query.strip() or "\0" in query:
            raise ValueError(f"The query must be the text of one SELECT, not {query!r:.80}.")
        if base.check_parts(parts) > 1 and key is None:
            raise ValueError("parts= divides the range of a column. Name it with key=.")
        self._dialect, self._query = dialect, _ENDING.sub("", query)
        self._parameters = values.decode(parameters) or []
        self._filter, self._key, self._count = filter, key, parts
        super().__init__(dialect.name, table, found)

    def has_order(self) -> bool:
        return self._key is not None

    def survey(self) -> tuple[Any, list[Any]]:
        pa = pyarrow()
        # The schema has every column, since the filter and the key may use any.
        self.schema = pa.schema(self._dialect.describe(self._query, self._parameters, self.options))
        self._select([], None, Statement(self._parameters, self._dialect.mark))
        if not isinstance(self._key, str | None):
            raise ValueError(f"key= is the name of one column, not {self._key!r:.80}.")
        if self._key is not None:
            key = self._field(self._key)
            if pa.types.is_nested(key.type) or MIXED in (key.metadata or {}):
                raise ValueError(f"key={self._key!r} holds lists or mixed types. Name another.")
        cuts = self._cuts() if self._count > 1 else []
        return self.schema, base.ranges_between(values.encode(cuts))

    def pages(self, part: Any, after: Any) -> base.Pages:
        asked = [*(self.options.get("columns") or self.schema.names)]
        asked += [] if self._key is None else [self._key]
        fields = list({field.name: field for field in map(self._field, asked)}.values())
        statement = Statement(self._parameters, self._dialect.mark)
        outputs = [self._dialect.output(field) for field in fields]
        sql = self._select(outputs, (*values.decode(part), after), statement)
        if self._key is not None:
            sql += f" ORDER BY {self._dialect.column(self._field(self._key))}"
        batches = self._dialect.batches(sql, statement.parameters, pyarrow().schema(fields))
        with contextlib.closing(batches):
            for batch in batches:
                if self._key is not None and len(batch):
                    after = self._last_key(batch.column(self._key), after)
                yield batch, after

    def _last_key(self, keys: Any, previous: Any) -> Any:
        repeats = pyarrow("compute").equal(keys[1:], keys[:-1])
        if keys.null_count or repeats.true_count or keys[0].as_py() == previous:
            raise base.bad_key(str(self._key))
        return keys[-1].as_py()

    def _field(self, name: str | int) -> Any:
        leaves = [Leaf((each,), "null") for each in self.schema.names]
        return self.schema.field(named(leaves, name)[0][1].path[0])

    def _select(self, outputs: Sequence[str], bounds: Any, statement: Statement) -> str:
        def join(word: str, terms: list[str]) -> str:
            return f"({f' {word.upper()} '.join(terms)})" if terms else f"1 = {int(word == 'and')}"

        def compare(operator: str, name: str, value: Any) -> str:
            field = self._field(name)
            column = self._dialect.compared(field)
            if value is None or (value == [] and operator == "not in"):
                return f"{column} IS {'' if operator == '==' else 'NOT '}NULL"
            is_time = str(field.type).startswith(("timestamp", "date"))
            value = predicates.literal(value, is_time)
            if operator in ("in", "not in"):
                items = ", ".join(self._dialect.operand(field, item, statement) for item in value)
                return f"{column} {operator.upper()} ({items})" if value else "1 = 0"
            operator = {"==": "=", "!=": "<>"}.get(operator, operator)
            return f"{column} {operator} {self._dialect.operand(field, value, statement)}"

        terms = [predicates.translate(self._filter, join, compare)] if self._filter else []
        if bounds and self._key is not None:
            terms += self._within(self._field(self._key), bounds, statement)
        source = self._dialect.source(self._query, list(self.schema))
        where = f" WHERE {' AND '.join(terms)}" if terms else ""
        return f"SELECT {', '.join(outputs)} FROM {source}{where}"

    def _within(self, key: Any, bounds: Sequence[Any], statement: Statement) -> list[str]:
        """`bounds` are the part's two ends, and the last key that was read."""
        column, terms = self._dialect.column(key), []
        for operator, value in zip((">=", "<", ">"), bounds, strict=True):
            if value is not None:
                # Integers that the server gave us are written out, which keeps its fastest path.
                exact = type(value) is int
                operand = value if exact else self._dialect.operand(key, value, statement)
                terms.append(f"{column} {operator} {operand}")
        return terms

    def _cuts(self) -> list[Any]:
        """Where the parts meet. A comparison passes over null keys, so they are looked for here."""
        pa, key = pyarrow(), self._field(str(self._key))
        column = self._dialect.column(key)

        def ask(outputs: list[str], fields: list[Any], around: str = "{}") -> list[list[Any]]:
            statement = Statement(self._parameters, self._dialect.mark)
            before, _, after = around.partition("{}")
            sql = before + self._select(outputs, None, statement) + after
            batches = list(self._dialect.batches(sql, statement.parameters, pa.schema(fields)))
            return [
                [x for each in batches for x in each[n].to_pylist()] for n in range(len(fields))
            ]

        integers = pa.types.is_integer(key.type)
        counts = [f"COUNT(*) - COUNT({column})", "COUNT(*)"]
        counts += [f"MIN({column})", f"MAX({column})"] if integers else []
        fields = [pa.field(f"n{n}", pa.int64()) for n in range(len(counts))]
        nulls, rows, *ends = (each[0] for each in ask(counts, fields))
        if nulls:
            raise base.bad_key(key.name)
        if not rows:
            return []
        if integers and (ends[1] - ends[0] < 4 * rows or not self._dialect.numbers_rows):
            width = ends[1] - ends[0] + 1
            cuts = {ends[0] + width * n // self._count for n in range(1, self._count)}
            return sorted(cuts - {ends[0]})
        if not self._dialect.numbers_rows:
            raise ValueError(f"parts= needs a key of integers here, and {key.name!r} is not one.")
        step = -(-rows // self._count)
        numbered = [
            f"{self._dialect.output(key)} AS k",
            f"ROW_NUMBER() OVER (ORDER BY {column}) AS n",
        ]
        every = f"SELECT k FROM ({{}}) AS r WHERE n > 1 AND (n - 1) % {step} = 0 ORDER BY n"
        return ask(numbered, [key], every)[0]


@base.database("sql")
class Sql(SqlSource):
    def __init__(self, endpoint: str, **arguments: Any) -> None:
        from tensorflow_io.python.sources.databases import postgresql, sqlite

        endpoint = endpoint.strip()
        embedded = endpoint.startswith("sqlite:")
        super().__init__(
            (sqlite.Sqlite if embedded else postgresql.Postgresql)(endpoint), **arguments
        )
