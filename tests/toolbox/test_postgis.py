"""No run destroys a table on a server. `--headless` runs these through qgis_process."""

import pytest
from qgis.core import (
    QgsProcessingException,
    QgsProcessingOutputLayerDefinition,
    QgsProperty,
    QgsRemappingSinkDefinition,
)
from toolbox import postgis
from toolbox.support import Log, blobs, dbscan, save, snapshot, wkts

from densiclust.plugin.destinations import servers

SHAPES = wkts(blobs())
VIEW = "CREATE VIEW few AS SELECT * FROM events WHERE id < 30"
TABLES = (
    "SELECT format('%I.%I', schemaname, tablename) FROM pg_tables "
    "WHERE schemaname IN ('public', 'field') AND tablename != 'spatial_ref_sys'"
)


@pytest.fixture(scope="module")
def started():
    with postgis.running() as server, pytest.MonkeyPatch.context() as patch:
        patch.setenv("PGHOST", server.host)
        server.sql("CREATE ROLE guest LOGIN")
        yield server


@pytest.fixture
def server(started):
    if old := started.sql(TABLES):
        started.sql(f"SET client_min_messages = error; DROP TABLE {', '.join(old)} CASCADE")
    rows = ", ".join(f"('SRID=32633;{shape}')" for shape in SHAPES)
    started.sql(
        "SET client_min_messages = error; CREATE SCHEMA IF NOT EXISTS field;"
        "CREATE TABLE events (id serial PRIMARY KEY, geom geometry(Point, 32633));"
        f"INSERT INTO events (geom) VALUES {rows};"
        "CREATE TABLE faults AS SELECT * FROM events LIMIT 4;"
        "CREATE OR REPLACE FUNCTION some_events() RETURNS "
        "TABLE (id integer, geom geometry(Point, 32633)) LANGUAGE plpgsql AS "
        "'BEGIN RETURN QUERY SELECT * FROM events WHERE events.id < 30; END';"
        "GRANT SELECT ON events TO guest"
    )
    return started


def state(server):
    return {name: server.sql(f"SELECT * FROM {name} ORDER BY 1") for name in server.sql(TABLES)}


def table(server, name, more="", user="keeper", database="survey"):
    name = name if '"' in name else f'"public"."{name}"'
    return (
        f"postgres://dbname='{database}' host={server.host} user={user} {more} table={name} (geom)"
    )


def by_gdal(server, layer):
    return f"PG:dbname=survey host={server.host} user=keeper|{layer}"


INPUTS = {
    "filter": lambda s: table(s, "events", "key='id'") + " sql=id < 30",
    "no schema": lambda s: table(s, '"events"', "key='id'"),
    "another role": lambda s: table(s, "events", "key='id'", "guest"),
    "view": lambda s: table(s, "few", "key='id'"),
    "query": lambda s: table(s, '"(SELECT * FROM events WHERE id < 30)"', "key='id'"),
    "function": lambda s: table(s, '"(SELECT * FROM some_events())"', "key='id'"),
    "GDAL": lambda s: by_gdal(s, "layername=events"),
    "GDAL view": lambda s: by_gdal(s, "layername=few"),
    "GDAL query": lambda s: by_gdal(s, "layername=faults|subset=SELECT * FROM few"),
}


@pytest.mark.parametrize("address", INPUTS)
def test_the_input_is_known_by_any_address(address, attempt, server):
    before, source = state(server), INPUTS[address](server)
    if "few" in source:  # which by itself stops the table from being dropped
        server.sql(VIEW)
    results, log = attempt(source, table(server, "events", "port=5432"))
    assert state(server) == before
    assert results is None
    assert "OUTPUT would overwrite the input" in log
    server.sql("CREATE TABLE field.events AS SELECT * FROM faults")
    results, log = attempt(source, table(server, '"field"."events"'))
    assert results, log
    after = state(server)
    assert len(after.pop("field.events")) in (29, len(SHAPES))
    assert after == before


def test_a_table_of_that_name_in_another_database_is_not_the_input(attempt, server):
    server.sql("CREATE DATABASE copy")
    for _ in range(2):
        results, log = attempt(table(server, "events"), table(server, "events", database="copy"))
        assert results, log
    assert server.sql('SELECT count("CLUSTER_ID") FROM events', "copy") == ["60"]


def test_points_and_hulls_cannot_share_a_table(attempt, server):
    before, hulls = state(server), table(server, '"result"', "port=5432")
    results, log = attempt(table(server, "events"), table(server, "result"), HULLS=hulls)
    assert state(server) == before
    assert results is None
    assert "HULLS would overwrite another output" in log


def test_a_second_run_keeps_the_views_and_grants_of_its_table(attempt, server):
    name, source = "Séismes d'été", table(server, "events")
    assert attempt(source, table(server, name))[0]
    server.sql(
        f'CREATE VIEW clustered AS SELECT * FROM "{name}" WHERE "CLUSTER_ID" > 0;'
        f'GRANT SELECT ON "{name}" TO guest'
    )
    results, log = attempt(source, table(server, name), MIN_SIZE=15)
    assert results, log
    assert server.sql("SELECT count(*) FROM clustered") == ["50"]
    assert server.sql(f'SET ROLE guest; SELECT count(*) FROM "{name}"') == [str(len(SHAPES))]
    assert not server.sql("SELECT relname FROM pg_class WHERE relname ~ 'unfinished'")


def test_a_refused_swap_leaves_every_table_and_file(attempt, server, tmp_path):
    source = save(tmp_path / "in.gpkg", SHAPES)
    (report := tmp_path / "report.html").write_text("the last one")
    before = state(server), snapshot(tmp_path)
    server.sql(VIEW)  # on the table that the hulls would replace
    more = {"HULLS": table(server, "events"), "REPORT": report}
    results, log = attempt(source, table(server, "faults"), **more)
    assert (state(server), snapshot(tmp_path)) == before
    assert results is None
    assert "view few depends on table events" in log


def test_a_refused_row_leaves_the_old_table(attempt, server, tmp_path):
    mixed = save(tmp_path / "in.gpkg", [*SHAPES, "LINESTRING (0 0, 1 1)"])
    before = state(server)
    results, log = attempt(mixed, table(server, "faults"))
    assert state(server) == before
    assert results is None
    assert "Cannot write the table faults" in log


@pytest.mark.parametrize(
    ("name", "user", "cause"),
    [
        ("few", "keeper", "it is not a plain table"),
        ("new", "guest", "you may not create tables in public"),
        ('"nowhere"."new"', "keeper", "there is no schema nowhere"),
        ("new", "stranger password='hunter2'", "Cannot write the table new"),
    ],
)
def test_a_table_that_cannot_be_written_is_refused_at_once(name, user, cause, server, tmp_path):
    log = Log()
    server.sql(VIEW)
    with pytest.raises(QgsProcessingException, match=cause) as raised:
        dbscan(save(tmp_path / "in.gpkg", SHAPES), table(server, name, user=user), feedback=log)
    assert not log.lines
    assert "hunter2" not in str(raised.value)


def test_cancel_leaves_no_part_of_a_table(server, tmp_path):
    before, log = state(server), Log()
    log.progressChanged.connect(lambda percent: percent > 70 and log.cancel())
    source = save(tmp_path / "in.gpkg", wkts(blobs((9000,))), fields={})
    with pytest.raises(QgsProcessingException, match="cancelled"):
        dbscan(source, table(server, "faults"), feedback=log)
    assert state(server) == before


def test_rows_are_appended_all_or_none_and_never_to_the_input(server):
    def appending(name):
        mapping = QgsRemappingSinkDefinition()
        mapping.addMappedField("id", QgsProperty.fromExpression("id + 100"))
        output = QgsProcessingOutputLayerDefinition(table(server, name, "port=5432 key='id'"))
        output.setRemappingDefinition(mapping)
        return output

    server.sql("ALTER TABLE faults ADD PRIMARY KEY (id), ADD CONSTRAINT low CHECK (id < 160)")
    before, source = state(server), table(server, "events")
    for name, cause in (("events", "would overwrite the input"), ("faults", "check constraint")):
        with pytest.raises(QgsProcessingException, match=cause):
            dbscan(source, appending(name))
    assert state(server) == before
    server.sql("ALTER TABLE faults DROP CONSTRAINT low")
    assert dbscan(source, appending("faults")).layer().featureCount() == 4 + len(SHAPES)


def test_the_way_for_other_servers_swaps_by_renaming(server, monkeypatch):
    monkeypatch.setattr(servers, "Postgres", servers.Server)
    before, source = state(server), table(server, "events")
    with pytest.raises(QgsProcessingException, match="would overwrite the input"):
        dbscan(source, table(server, "events", "port=5432"))
    dbscan(source, table(server, "faults"))
    after = state(server)
    assert len(after.pop("public.faults")) == len(SHAPES)
    assert after == {"public.events": before["public.events"]}
