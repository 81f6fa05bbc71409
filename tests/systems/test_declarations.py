"""The package, the plugin, the environments and the manual name the same oldest versions."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


def text(name):
    return (ROOT / name).read_text(encoding="utf-8")


def minimums(name):
    return dict(re.findall(r"(\w+)>=([\d.]+)", text(name)))


DECLARED = {name: v for name, v in minimums("pyproject.toml").items() if name != "setuptools"}
PYTHON = re.search(r'requires-python = ">=([\d.]+)"', text("pyproject.toml"))[1]


@pytest.mark.parametrize("name", ["environment.yml", "scripts/qgis-3.40.yml", "docs/install.md"])
def test_no_file_names_another_minimum(name):
    assert minimums(name)
    assert minimums(name).items() <= DECLARED.items()


def test_the_oldest_environment_has_each_minimum():
    pinned = dict(re.findall(r"- (\w+)(?:-base)?=([\d.]+)", text("scripts/oldest.yml")))
    assert pinned == DECLARED | {"python": PYTHON}


def test_the_plugin_asks_for_the_same():
    source = text("plugin/libraries.py")
    found = re.findall(r'Library\("(\w+)", "[^"]*", \((\d+), (\d+)\)', source)
    asked = {name: f"{major}.{minor}" for name, major, minor in found}
    assert asked == {name: v for name, v in DECLARED.items() if name != "geopandas"}
    assert f"PYTHON = ({PYTHON.replace('.', ', ')})" in source


def test_the_wheel_has_every_folder_of_algorithms():
    folders = (path.parent.relative_to(ROOT) for path in ROOT.glob("algorithms/**/__init__.py"))
    listed = set(re.findall(r'"densiclust\.(algorithms[\w.]*)"', text("pyproject.toml")))
    assert listed == {".".join(folder.parts) for folder in folders}
