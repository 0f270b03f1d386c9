"""The command line. Each verb is a function in a file of its name, and returns its exit status."""

import atexit
import gc
import io
import os
import re
import sys
from collections.abc import Sequence
from contextlib import suppress
from itertools import takewhile
from typing import TYPE_CHECKING

from symreg.errors import SymregError

if TYPE_CHECKING:
    from cyclopts import App

BAD_INPUT, INTERNAL_ERROR, INTERRUPTED, PIPE_CLOSED = 2, 70, 130, 141
# Terms are many and hold no cycles: even at 100,000, collecting takes a tenth of a run.
_YOUNG_OBJECTS = 1_000_000

_VERBS = {
    "derive": "Derive a named result, a claim, or the closed form of an expression.",
    "verify": "Prove or refute a claim.",
    "fit": "Fit a model to the data in a file.",
    "check": "Find the wrong lines in lecture notes.",
}


def main(arguments: Sequence[str] | None = None) -> int:
    _prepare_streams()
    gc.set_threshold(_YOUNG_OBJECTS)
    atexit.register(gc.freeze)  # or the exit would spend half a second on the caches
    try:
        status = _run(sys.argv[1:] if arguments is None else arguments)
        sys.stdout.flush()
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        # Python flushes again at exit, and would complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return PIPE_CLOSED
    except (SymregError, OSError) as error:
        _complain(str(error))
        return BAD_INPUT
    except Exception as error:  # Python would exit with 1, which means refuted
        _complain(f"internal error, which is no verdict: {error!r}. Please report the command")
        return INTERNAL_ERROR
    return status or 0


def _prepare_streams() -> None:
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # the shell closed it
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115
    if isinstance(sys.stdout, io.TextIOWrapper):  # a redirected stream may lack Greek letters
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")


def _complain(message: str) -> None:
    from symreg.notation.characters import printable

    with suppress(OSError):  # the exit status still tells
        print("symreg:", "\n".join(map(printable, message.split("\n"))), file=sys.stderr)


def _run(arguments: Sequence[str]) -> int | None:
    from cyclopts import App, CycloptsError  # here, so that Ctrl-C during the import is quiet

    app = App(
        name="symreg",
        help="Derive, verify and evaluate the mathematics of least-squares regression.",
        help_format="plaintext",
        result_action="return_value",
        suppress_keyboard_interrupt=False,
    )
    for place, (verb, summary) in enumerate(_VERBS.items()):
        # By its path, so that no verb waits for another's libraries.
        app.command(f"symreg.cli.{verb}:{verb}", name=verb, help=summary, sort_key=place)
    try:
        return app(arguments, print_error=False, exit_on_error=False)
    except CycloptsError as error:
        raise SymregError(_unknown_option(app, arguments, r"--?[A-Za-z][\w-]*") or error) from None
    except SymregError as error:
        raise SymregError(_unknown_option(app, arguments, r"--[A-Za-z][\w-]*") or error) from None


def _unknown_option(app: "App", arguments: Sequence[str], pattern: str) -> str | None:
    """A claim may start with a minus sign, so the parser takes a mistyped option for one."""
    from difflib import get_close_matches

    verb, *rest = arguments or [""]
    typed = (each.partition("=")[0] if each.startswith("--") else each for each in rest)
    options = [each for each in takewhile("--".__ne__, typed) if re.fullmatch(pattern, each)]
    if verb not in _VERBS or not options:
        return None
    known = [name for each in app[verb].assemble_argument_collection() for name in each.names]
    for option in options:
        if option.replace("_", "-") not in known:
            close = get_close_matches(option, known, 1)
            remedy = f"did you mean {close[0]}?" if close else f"see symreg {verb} --help"
            return f"there is no option {option}: {remedy}"
    return None
