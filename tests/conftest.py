import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of other people's lecture notes and reference data."""
    if "SYMREG_SHARED" not in os.environ:
        pytest.skip("set SYMREG_SHARED to the folder of reference material")
    return Path(os.environ["SYMREG_SHARED"])


@pytest.fixture(scope="session")
def pdflatex():
    return shutil.which("pdflatex") or pytest.skip("pdflatex is not installed")
