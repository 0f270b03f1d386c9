"""No result is saved over a file that it was read from."""

import io
import os
from pathlib import Path

import pytest

from symreg.cli.options import Output
from symreg.errors import SymregError
from symreg.report.blocks import Document
from symreg.report.files import input_files, replace
from symreg.report.presentable import Presentable


class Result(Presentable):
    def __init__(self, source):
        self._inputs = input_files(source)

    @property
    def inputs(self):
        return self._inputs

    def document(self):
        return Document("A result", ())


@pytest.fixture
def data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("folder").mkdir()
    Path("data.txt").write_text("kept")
    Path("soft.txt").symlink_to("data.txt")
    os.link("data.txt", "hard.txt")
    yield Path("data.txt")
    assert (tmp_path / "data.txt").read_text() == "kept"


@pytest.mark.parametrize("format", [None, "text"])
@pytest.mark.parametrize("source", ["data.txt", "soft.txt"])
@pytest.mark.parametrize(
    "name", ["data.txt", "soft.txt", "hard.txt", "folder/../data.txt", "nowhere/../data.txt"]
)
def test_every_name_of_an_input_is_refused(data, source, name, format):
    with pytest.raises(SymregError, match="the input was read from it"):
        Output(format=format, output=Path(name)).show(Result(source), dict)


def test_an_input_is_known_after_its_stream_is_closed_and_the_folder_changes(data, monkeypatch):
    with data.open("rb") as stream:
        result = Result(stream)
    monkeypatch.chdir("folder")
    result.save("data.txt")
    with pytest.raises(SymregError, match="the input was read from it"):
        result.save("../data.txt")


def test_a_redirected_stream_is_known_by_its_descriptor(data):
    with open(os.open(data, os.O_RDONLY), "rb") as stream, pytest.raises(SymregError):
        Result(stream).save(data)


def test_no_file_of_a_page_is_written_if_one_is_an_input(data):
    with pytest.raises(SymregError):
        replace({Path("page.md"): b"new", data: b"a figure"}, input_files(data))
    assert not Path("page.md").exists()


def test_data_in_memory_has_no_file(data):
    assert input_files(io.BytesIO(b"x,y"), {"name": "data.txt"}, None) == ()
