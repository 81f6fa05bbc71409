"""Each toolbox algorithm, its parameters, and its agreement with QGIS's own tools."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from qgis.core import QgsApplication, QgsProcessingException, QgsProperty
from qgis.PyQt.QtCore import QDateTime, Qt
from toolbox.support import DEMO, Run, blobs, contents, dbscan, scratch, wkts

import densiclust as dc
from densiclust.algorithms.specs.methods import METHODS
from densiclust.plugin.provider import TOOLS

TEMPORARY = "TEMPORARY_OUTPUT"
SHAPES = wkts(blobs())


@pytest.mark.parametrize("name", TOOLS)
def test_every_algorithm_has_help_tags_and_an_icon(name):
    algorithm = QgsApplication.processingRegistry().algorithmById(f"densiclust:{name}")
    assert algorithm.shortHelpString()
    assert "cluster" in algorithm.tags()
    assert algorithm.svgIconPath().endswith(f"{name}.svg")
    assert all(parameter.help() for parameter in algorithm.parameterDefinitions())


@pytest.mark.parametrize("method", METHODS)
def test_the_toolbox_gives_what_python_gives(method, tmp_path):
    spec = METHODS[method]
    run = Run(method, INPUT=DEMO, OUTPUT=TEMPORARY, HULLS=TEMPORARY, DEPTH_FIELD="depth_km")
    result = dc.cluster(
        dc.read_catalog(DEMO), getattr(dc, spec.estimator)(), depth_field="depth_km"
    )
    assert [i or 0 for i in run.column("CLUSTER_ID")] == list(result.points["CLUSTER_ID"].fillna(0))
    assert run.column("AREA_KM2", "HULLS") == pytest.approx(list(result.hulls["AREA_KM2"]))
    assert run["NUM_CLUSTERS"] == len(result.hulls) > 1
    assert {each.name.upper() for each in spec.values} <= set(run)
    assert {each.name for each in spec.fields} <= set(run.layer().fields().names())


@pytest.mark.parametrize("even", [False, True])
def test_nested_clusters_are_a_layer_of_their_own(even, tmp_path):
    source = scratch(wkts(np.random.default_rng(0).random((300, 2)) * 1000)) if even else DEMO
    run = Run("autocluster", INPUT=source, NESTED=str(tmp_path / "nested.gpkg"))
    ids, parents = (run.column(name, "NESTED") for name in ("NESTED_ID", "PARENT_ID"))
    assert len(ids) >= run["NUM_CLUSTERS"] == (0 if even else len(dc.cluster(DEMO).hulls))
    assert all(parent is None or parent < own for own, parent in zip(ids, parents, strict=True))


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"RADIUS": "5km"}, "radius is '5km'.* no unit"),
        ({"RADIUS": "1,5"}, "such as 1.5"),
        ({"RADIUS": 0}, "above 0"),
        ({"MIN_SIZE": "2.5"}, "whole number"),
        ({"CORE_ONLY": "perhaps"}, "true or false"),
        ({"EXECUTION": "gpu"}, "auto, threads, processes"),
        ({"DEPTH_FIELD": "deepness"}, "no field 'deepness'"),
        ({"INPUT": "nowhere.csv"}, "nowhere.csv"),
    ],
)
def test_a_bad_value_gets_one_plain_sentence(parameters, message):
    with pytest.raises(QgsProcessingException, match=message) as caught:
        Run("dbscan", **{"INPUT": scratch(SHAPES), "OUTPUT": TEMPORARY} | parameters)
    assert "\n" not in str(caught.value)


def test_values_as_people_type_them():
    typed = {"RADIUS": QgsProperty.fromExpression("2 * 15"), "MIN_SIZE": "4", "RADUIS": 9}
    run = dbscan(scratch(SHAPES), CORE_ONLY="no", EXECUTION="Threads", WORKERS="", **typed)
    assert (run["RADIUS"], run["MIN_SIZE"], run["NUM_CLUSTERS"]) == (30, 4, 3)
    assert "no parameter RADUIS" in run.log


def test_attribute_fields_come_as_a_list_or_with_semicolons():
    kinds = np.arange(len(SHAPES)) % 2.0
    layer = scratch(SHAPES, cu=("double", kinds.tolist()), ni=("double", (5 - kinds).tolist()))
    for fields in (["cu", "ni"], "cu;ni"):
        run = dbscan(layer, ATTRIBUTE_FIELDS=fields, RADIUS=0.1)
        assert (
            len(set(zip(kinds, run.column("CLUSTER_ID"), strict=True))) == run["NUM_CLUSTERS"] == 2
        )


def groups(labels):
    members = {}
    for row, label in enumerate(labels):
        members.setdefault(label, set()).add(row)
    return members.pop(None, set()), {frozenset(rows) for rows in members.values()}


@settings(max_examples=20)
@given(st.integers(0, 10**6), st.integers(2, 7), st.booleans())
def test_dbscan_agrees_with_the_native_tools(seed, min_size, timed):
    rng = np.random.default_rng(seed)
    xy = rng.integers(0, 40, (250, 2)) * 10.0 + [500_000, 6_000_000]  # with repeats
    hours = rng.integers(0, 72, len(xy)).tolist()
    times = [QDateTime.fromSecsSinceEpoch(3600 * hour, Qt.TimeSpec.UTC) for hour in hours]
    layer = scratch(wkts(xy), at=("datetime", times))
    ours = {"RADIUS": 33, "MIN_SIZE": min_size}
    tool, theirs = "native:dbscanclustering", {"EPS": 33, "MIN_SIZE": min_size, "OUTPUT": TEMPORARY}
    if timed:
        ours |= {"TIME_FIELD": "at", "TIME_WINDOW_DAYS": 24.5 / 24}
        tool = "native:stdbscanclustering"
        theirs |= {"DATETIME_FIELD": "at", "EPS2": 24.5 * 3_600_000}
    run, native = dbscan(layer, **ours), Run(tool, INPUT=layer, **theirs)
    assert groups(run.column("CLUSTER_ID"))[0] == groups(native.column("CLUSTER_ID"))[0]
    core = [role == "core" for role in run.column("CLUSTER_ROLE")]
    on_cores = [
        groups(
            [
                label if kept else None
                for label, kept in zip(r.column("CLUSTER_ID"), core, strict=True)
            ]
        )
        for r in (run, native)
    ]
    assert on_cores[0] == on_cores[1]


def test_mutual_neighbours_writes_its_table(tmp_path):
    run = Run("mutualneighbours", INPUT=DEMO, MNV_LIMIT=12, TABLE=tmp_path / "table.gpkg")
    rows = {row["MNV_LIMIT"]: row for row in contents(run["TABLE"])}
    assert rows[run["MNV_LIMIT"]]["CLUSTERS"] == run["NUM_CLUSTERS"]
    assert {row["STABLE"] for row in rows.values()} <= {True, False}


def test_the_report_names_the_layer_as_text(tmp_path):
    layer = scratch(SHAPES)
    layer.setName("<b>swarm</b>")
    page = tmp_path / "report.html"
    assert dbscan(layer, REPORT=page)["REPORT"] == str(page)
    assert "&lt;b&gt;swarm&lt;/b&gt;" in page.read_text()


def test_hulls_of_an_output_are_the_hulls_of_the_run():
    first = dbscan(scratch(SHAPES), HULLS=TEMPORARY)
    targets = scratch(["POINT (500000 6000000)", "POINT (501000 6000000)"])
    second = Run("hulls", INPUT=first.layer(), TARGETS=targets, HULLS=TEMPORARY)
    for field in ("CLUSTER_ID", "CLUSTER_SIZE", "CLUSTER_COLOUR", "AREA_KM2"):
        assert second.column(field, "HULLS") == first.column(field, "HULLS")
    assert second.column("TARGETS", "HULLS") == [1, 1, 0]
    assert second["TARGETS_INSIDE"] == 2


@pytest.mark.parametrize("kind", ["Point", "None"])
def test_compare(kind):
    layer = scratch(
        [None] * 5, kind, rock=("string", list("aaabb")), found=("integer", [1, 1, 2, 2, 2])
    )
    run = Run("compare", INPUT=layer, REFERENCE_FIELD="rock", LABEL_FIELD="found", TABLE=TEMPORARY)
    assert run["ACCURACY"] == pytest.approx(0.8)
    table = {(r["REFERENCE"], r["LABEL"]): r["COUNT"] for r in contents(run.layer("TABLE"))}
    assert table == {("a", "1"): 2, ("a", "2"): 1, ("b", "2"): 2}


def test_sweep(tmp_path):
    run = Run(
        "sweep", INPUT=scratch(SHAPES), METHOD="dbscan", PARAMETER="min_size", VALUES="4, 15, 25",
        FIXED="radius=30", TABLE=tmp_path / "table.csv", REPORT=tmp_path / "sheet.html",
    )  # fmt: skip
    assert run.column("NUM_CLUSTERS", "TABLE") == ["3", "2", "1"]
    assert "<img" in (tmp_path / "sheet.html").read_text()
