"""What Windows does to files, as far as it can be simulated, and failures between two outputs."""

import errno
import os
import sqlite3
from contextlib import closing
from pathlib import Path, PureWindowsPath

import pytest
from hypothesis import given
from hypothesis import strategies as st
from qgis.core import QgsProcessingException
from toolbox.support import (
    Log,
    blobs,
    contents,
    dbscan,
    layer_names,
    save,
    snapshot,
    validate,
    wkts,
)

from densiclust.plugin.destinations import addresses, databases, staging
from densiclust.plugin.layers.datasets import sqlite_uri

SHAPES = wkts(blobs())


@pytest.fixture
def source(tmp_path):
    return save(tmp_path / "in.gpkg", SHAPES)


@pytest.mark.parametrize(
    ("path", "uri"),
    [
        (r"\\server\geo data\a#1.gpkg", "file:////server/geo%20data/a%231.gpkg"),
        (r"C:\data\a.gpkg", "file:///C:/data/a.gpkg"),
    ],
)
def test_the_uri_of_a_windows_path(path, uri):
    assert sqlite_uri(PureWindowsPath(path)) == uri


@pytest.mark.parametrize("path", [r"\\server\share\a.gpkg", "C:/data/a.gpkg", r"Z:\a.gpkg"])
def test_a_drive_or_share_is_no_provider(path):
    for text in (f"{path}|layername=b", f"ogr://{path}|layername=b"):
        assert addresses.parse("OUTPUT", text) == addresses.Address("ogr", path, "b")


@pytest.mark.skipif(os.name == "nt", reason="it takes a POSIX path for a share")
def test_geopackages_on_a_share(source, tmp_path, monkeypatch):
    """The first folder stands for the server, which Windows puts in the URI as its host."""
    as_uri = Path.as_uri
    monkeypatch.setattr(Path, "as_uri", lambda path: as_uri(path).replace(":///", "://"))
    for target in ("out.gpkg", "out.gpkg|layername=more"):
        assert "OUTPUT through SQLite" in dbscan(source, tmp_path / target).log
    assert layer_names(tmp_path / "out.gpkg") == {"out", "more"}


def hold(monkeypatch, path, unseen=False):
    """Make `path` a file that is open, so that it can be neither moved nor replaced."""
    replace = os.replace

    def refusing(old, new):
        if path in (Path(old), Path(new)) and not (unseen and old == new):
            raise PermissionError(errno.EACCES, "Access is denied")
        replace(old, new)

    monkeypatch.setattr(os, "replace", refusing)
    monkeypatch.setattr(staging, "_POLL_SECONDS", 0)


def test_a_loaded_geopackage_is_changed_in_place(source, tmp_path, monkeypatch):
    dbscan(source, target := tmp_path / "out.gpkg")
    hold(monkeypatch, target)
    run = dbscan(source, target, MIN_SIZE=15)
    assert set(run.column("CLUSTER_ID")) == {1, 2, None}
    assert layer_names(target) == {"out"}
    validate(target)


@pytest.mark.parametrize("unseen", [False, True], ids=["before the run", "during the run"])
@pytest.mark.parametrize("held", ["out.shp", "out.dbf", "report.html"])
def test_a_file_that_cannot_be_replaced_leaves_all_as_it_was(
    held, unseen, source, tmp_path, monkeypatch
):
    shared = save(tmp_path / "all.gpkg", SHAPES[:3], name="faults")
    more = {"HULLS": f"{shared}|layername=hulls", "REPORT": tmp_path / "report.html"}
    dbscan(source, tmp_path / "out.shp", MIN_SIZE=15, **more)
    before = snapshot(tmp_path)
    hold(monkeypatch, tmp_path / held, unseen)
    with pytest.raises(QgsProcessingException, match="another program has it open; close it"):
        dbscan(source, tmp_path / "out.shp", **more)
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize("suffix", ["gpkg", "sqlite", "gdb"])
def test_a_failed_commit_puts_back_the_layers_and_the_files(suffix, source, tmp_path, monkeypatch):
    shared = save(tmp_path / f"all.{suffix}", SHAPES[:3], name="faults", fields={})
    dbscan(source, f"{shared}|layername=points", HULLS=tmp_path / "hulls.shp", MIN_SIZE=15)
    before, checked = snapshot(tmp_path), databases.checked

    def failing(call, *arguments):
        if getattr(call, "__name__", "") == "CommitTransaction":
            raise OSError("database or disk is full")
        return checked(call, *arguments)

    monkeypatch.setattr(databases, "checked", failing)
    with pytest.raises(QgsProcessingException, match="no room for it"):
        dbscan(source, f"{shared}|layername=points", HULLS=tmp_path / "hulls.shp")
    assert snapshot(tmp_path) == before


def test_outputs_are_not_made_in_a_private_folder(source, tmp_path, monkeypatch):
    """Windows turns mode 0o700 into an access list, which a file keeps when it is moved out."""
    modes, mkdir = [], os.mkdir

    def noting(path, mode=0o777, **more):
        modes.extend([mode] * (tmp_path in Path(path).parents))
        mkdir(path, mode, **more)

    monkeypatch.setattr(os, "mkdir", noting)
    dbscan(source, tmp_path / "out.gpkg", HULLS=tmp_path / "hulls.shp")
    assert set(modes) == {0o777}


@pytest.mark.parametrize("lock", ["BEGIN EXCLUSIVE", "BEGIN; SELECT * FROM faults"])
def test_a_run_waits_for_another_program_s_lock(lock, source, tmp_path):
    target = save(tmp_path / "all.gpkg", SHAPES[:3], name="faults")
    with closing(sqlite3.connect(target, isolation_level=None)) as other:
        for statement in lock.split(";"):
            other.execute(statement)
        log = Log()
        log.pushInfo = lambda text: "Waiting for another program" in text and other.rollback()
        run = dbscan(source, target, feedback=log)
        assert not other.in_transaction
    assert len(contents(run["OUTPUT"])) == len(SHAPES)


@given(st.text(min_size=1), st.sampled_from(["", "_hulls", "_output_12"]))
def test_excel_takes_every_sheet_name(name, ending):
    sheet = addresses.layer_name(name, "XLSX", ending)
    assert 0 < len(sheet) <= 31
    assert not set(sheet) & set("[]:*?/\\")
    assert sheet.endswith(ending)
