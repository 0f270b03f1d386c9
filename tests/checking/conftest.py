import textwrap

import pytest

import symreg


@pytest.fixture
def check(tmp_path):
    """Check a document of the given text."""

    def run(text, name="notes.md", **options):
        (tmp_path / name).write_text(textwrap.dedent(text).lstrip("\n"), encoding="utf-8")
        return symreg.check(tmp_path / name, **options)

    return run
