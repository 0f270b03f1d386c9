"""Derive, verify and evaluate the mathematics of least-squares regression."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from symreg.errors import SymregError

if TYPE_CHECKING:
    from symreg.derivations.catalogue import derive
    from symreg.derivations.derivation import Derivation
    from symreg.model.specification import Model
    from symreg.model.verification import verify
    from symreg.notes.checking import check
    from symreg.numeric.fitting import fit
    from symreg.numeric.functions import lambdify

__all__ = ["Derivation", "Model", "SymregError", "check", "derive", "fit", "lambdify", "verify"]

# A name is imported at its first use, so that no verb waits for another's libraries.
_HOMES = {
    "Derivation": "derivations.derivation",
    "Model": "model.specification",
    "check": "notes.checking",
    "derive": "derivations.catalogue",
    "fit": "numeric.fitting",
    "lambdify": "numeric.functions",
    "verify": "model.verification",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'symreg' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"symreg.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
