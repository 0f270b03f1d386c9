"""The columns for a fit or a prediction, from a file or from memory."""

import os
from typing import Any

from symreg.data.columns import Dataset
from symreg.data.frames import read_frame
from symreg.data.request import Request


def gather(data: Any, request: Request) -> Dataset:
    if isinstance(data, str | os.PathLike) or hasattr(type(data), "readline"):
        from symreg.data.files import read_file  # Arrow takes long to load

        return read_file(data, request)
    return read_frame(data, request)
