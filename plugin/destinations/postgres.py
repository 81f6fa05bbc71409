"""What only PostgreSQL can be asked: which tables a layer reads, and a swap in one transaction."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from qgis.core import QgsDataSourceUri, QgsProviderConnectionException, QgsProviderRegistry

from ..layers.datasets import checked, execute, opened, quoted
from .footprint import Source

# Runs SQL, and gives the rows of its last statement.
Ask = Callable[[str], list[list[Any]]]

_DATABASE = "(SELECT oid FROM pg_database WHERE datname = current_database())"
_LOCKED = (
    "SELECT relation::bigint FROM pg_locks JOIN pg_class ON pg_class.oid = relation "
    "WHERE pid = pg_backend_pid() AND relkind IN ('r', 'p', 'f') "
    "AND relnamespace != 'pg_catalog'::regnamespace"
)
_COLUMNS = (
    "(SELECT array_agg(attname || ' ' || format_type(atttypid, atttypmod) ORDER BY attnum) "
    "FROM pg_attribute WHERE attrelid = {} AND attnum > 0 AND NOT attisdropped)"
)
# A table with the same columns is refilled, and so keeps its grants, indexes and views. DELETE
# could cascade to other tables, where TRUNCATE and DROP refuse.
_SWAP = f"""
DECLARE
  fresh regclass := {{fresh}}::regclass;
  former regclass := to_regclass({{target}});
  part record;
BEGIN
  IF {_COLUMNS.format("former")} = {_COLUMNS.format("fresh")} THEN
    EXECUTE format('TRUNCATE %s', former);
    EXECUTE format('INSERT INTO %s OVERRIDING SYSTEM VALUE SELECT * FROM %s', former, fresh);
    EXECUTE format('DROP TABLE %s', fresh);
    FOR part IN
      SELECT attname, pg_get_serial_sequence(former::text, attname) AS counter
      FROM pg_attribute WHERE attrelid = former AND attnum > 0 AND NOT attisdropped
    LOOP
      CONTINUE WHEN part.counter IS NULL;
      EXECUTE format('SELECT setval(%L, greatest(max(%I), 1)) FROM %s',
                     part.counter, part.attname, former);
    END LOOP;
    RETURN;
  END IF;
  IF former IS NOT NULL THEN
    EXECUTE format('DROP TABLE %s', former);
  END IF;
  EXECUTE format('ALTER TABLE %s RENAME TO %I', fresh, {{name}});
  FOR part IN SELECT oid, relname FROM pg_class WHERE strpos(relname, {{staged}}) > 0 LOOP
    BEGIN
      EXECUTE format('ALTER TABLE %s RENAME TO %I',
                     part.oid::regclass, replace(part.relname, {{staged}}, {{name}}));
    EXCEPTION WHEN duplicate_table THEN NULL;
    END;
  END LOOP;
END
"""  # nosec B608


@dataclass(frozen=True)
class Database:
    """A database as its server names it. A replica has the identity of its primary."""

    cluster: str  # empty if this role may not ask
    number: int

    def may_be(self, other: Database) -> bool:
        known = self.cluster and other.cluster
        return self.number == other.number and (self.cluster == other.cluster or not known)


def asking(connection: Any) -> Ask:
    def ask(sql: str) -> list[list[Any]]:
        try:
            return connection.executeSql(sql)
        except QgsProviderConnectionException as error:
            # QGIS repeats the statement, and the server adds where in it the fault lies.
            said = re.search(r"(?s)ERROR: +(.*?)(\n(LINE|HINT|CONTEXT)|\]?\s*$)", str(error))
            raise OSError(said[1] if said else str(error)) from None

    return ask


def literal(text: str) -> str:
    return "E'" + text.replace("\\", "\\\\").replace("'", "''") + "'"


def database(ask: Ask) -> Database:
    number = int(ask(f"SELECT {_DATABASE}::bigint")[0][0])
    allowed = "SELECT 1 WHERE has_function_privilege('pg_control_system()', 'EXECUTE')"
    cluster = ask(allowed) and ask("SELECT system_identifier::text FROM pg_control_system()")
    return Database(cluster[0][0] if cluster else "", number)


def tables_behind(ask: Ask, relation: str, condition: str = "") -> set[int]:
    """The server locks every table that a query reads, through views, partitions and functions."""
    first_row = f"SELECT 1 FROM {relation} AS source WHERE {condition or 'true'}\nLIMIT 1"  # nosec B608
    rows = ask(f"{_LOCKED} AND (SELECT count(*) FROM ({first_row}) AS tried) >= 0")  # nosec B608
    return {int(number) for (number,) in rows}


def read_by(source: Source) -> tuple[Database, set[int]]:
    """The database of a layer, and the tables in it that the layer reads."""
    if source.provider == "postgres":
        uri = QgsDataSourceUri(source.path)
        metadata = QgsProviderRegistry.instance().providerMetadata("postgres")
        ask = asking(metadata.createConnection(source.path, {}))
        relation = uri.table() if uri.table().startswith("(") else uri.quotedTablename()
        return database(ask), tables_behind(ask, relation, uri.sql())
    with opened(source.path, drivers=["PostgreSQL"]) as dataset:
        # GDAL alone knows which table it means by a name, so it reads a row in a transaction.
        ask = partial(execute, dataset)
        checked(dataset.StartTransaction)
        if source.query:
            return database(ask), tables_behind(ask, f"({source.query.rstrip('; ')}\n)")
        if (layer := checked(dataset.GetLayer, source.layer)) is None:
            raise OSError("there is no such layer")
        checked(layer.SetAttributeFilter, source.subset or None)
        checked(layer.GetNextFeature)
        return database(ask), {int(number) for (number,) in ask(_LOCKED)}


def obstacle(ask: Ask, schema: str, table: str) -> str:
    """Why this role cannot write the table; empty if it can."""
    rights = ask(
        "SELECT has_schema_privilege(oid, 'CREATE')::int FROM pg_namespace "  # nosec B608
        f"WHERE nspname = {literal(schema)}"
    )
    if not (rights and int(rights[0][0])):
        return (
            f"you may not create tables in {schema}" if rights else f"there is no schema {schema}"
        )
    for is_table, is_own in ask(
        "SELECT (relkind IN ('r', 'p'))::int, pg_has_role(relowner, 'USAGE')::int "  # nosec B608
        f"FROM pg_class WHERE oid = to_regclass({literal(qualified(schema, table))})"
    ):
        if not (int(is_table) and int(is_own)):
            return "it belongs to another role" if int(is_table) else "it is not a plain table"
    return ""


def swap(ask: Ask, tables: list[tuple[str, str, str]]) -> None:
    """Swap in all the tables in one transaction. Each is a schema, a staged name and a name."""
    blocks = [
        _SWAP.format(
            fresh=literal(qualified(schema, staged)),
            target=literal(qualified(schema, name)),
            staged=literal(staged),
            name=literal(name),
        )
        for schema, staged, name in tables
    ]
    ask("SET LOCAL lock_timeout = '60s'; " + "; ".join(f"DO {literal(each)}" for each in blocks))


def qualified(schema: str, table: str) -> str:
    return f"{quoted(schema)}.{quoted(table)}"
