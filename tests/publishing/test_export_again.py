import pytest

from simdiv import InputError
from simdiv.publishing import spaces
from simdiv.publishing.spaces import export_spaces


@pytest.fixture
def package(monkeypatch):
    """A small stand-in for the package's files."""
    files = {"simdiv/__init__.py": "first", "simdiv/old/part.py": "first"}
    monkeypatch.setattr(spaces, "_package_files", lambda: dict(files))
    return files


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("name", ["app.py", "README.md", "pyproject.toml", "simdiv/old/part.py", "simdiv/new.py"])
def test_an_edit_stops_the_export_before_anything_is_written(package, tmp_path, name):
    export_spaces(tmp_path, None)
    (tmp_path / "audiocaps" / name).write_text("mine")
    before = contents(tmp_path)
    del package["simdiv/old/part.py"]
    package |= {"simdiv/__init__.py": "second", "simdiv/new.py": "second"}
    with pytest.raises(InputError, match=f"audiocaps.*edited.*'{name}'"):
        export_spaces(tmp_path, "someone")
    assert contents(tmp_path) == before


def test_an_unedited_export_becomes_the_new_one(package, tmp_path):
    export_spaces(tmp_path, "one")
    space = tmp_path / "macs"
    (space / "notes.txt").write_text("mine")
    (space / "app.py").write_bytes((space / "app.py").read_bytes().replace(b"\n", b"\r\n"))
    (space / "simdiv/old/__pycache__").mkdir()
    (space / "simdiv/old/__pycache__/part.cpython-311.pyc").touch()
    del package["simdiv/old/part.py"]
    package["simdiv/__init__.py"] = "second"
    export_spaces(tmp_path, "other")
    assert [(path.name, path.read_text()) for path in (space / "simdiv").iterdir()] == [("__init__.py", "second")]
    assert (space / "notes.txt").read_text() == "mine"
    assert 'evaluate.load("other/' in (tmp_path / "vocab_bias/README.md").read_text()


def test_an_export_without_a_record_is_left_alone(package, tmp_path):
    export_spaces(tmp_path, None)
    (tmp_path / "macs/simdiv-export.json").unlink()
    with pytest.raises(InputError, match="Export to an empty folder"):
        export_spaces(tmp_path, None)


def test_a_record_cannot_remove_files_elsewhere(package, tmp_path):
    export_spaces(tmp_path, None)
    (tmp_path / "outside.py").write_text("first")
    record = tmp_path / "macs/simdiv-export.json"
    record.write_text(record.read_text().replace("simdiv/old/part.py", "../outside.py"))
    export_spaces(tmp_path, None)
    assert (tmp_path / "outside.py").exists()
