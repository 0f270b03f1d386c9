"""The command line. Each verb is a function in a file of its name, and returns its exit status."""

import io
import os
import sys
from collections.abc import Sequence

from symreg.errors import SymregError

BAD_INPUT, INTERRUPTED, PIPE_CLOSED = 2, 130, 141

_VERBS = {
    "derive": "Derive a named result, or the closed form of an expression.",
    "verify": "Prove or refute a claim.",
    "fit": "Fit a model to the data in a file.",
    "check": "Find the wrong lines in lecture notes.",
}


def main(arguments: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # a redirected stream may lack Greek letters
    try:
        status = _run(arguments)
        sys.stdout.flush()
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        # Python flushes again at exit, and would complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return PIPE_CLOSED
    except (SymregError, OSError) as error:
        from symreg.notation.characters import printable

        print("symreg:", "\n".join(map(printable, str(error).split("\n"))), file=sys.stderr)
        return BAD_INPUT
    return status or 0


def _run(arguments: Sequence[str] | None) -> int | None:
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
        raise SymregError(str(error)) from None
