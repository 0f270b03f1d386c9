"""Derive, verify and evaluate the mathematics of least-squares regression."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from symreg.errors import SymregError

if TYPE_CHECKING:
    from symreg.checking.api import check
    from symreg.derivations.api import derive
    from symreg.derivations.derivation import Derivation
    from symreg.evaluation.api import lambdify
    from symreg.fitting.api import fit
    from symreg.model.specification import Model
    from symreg.verification.api import verify

__all__ = ["Derivation", "Model", "SymregError", "check", "derive", "fit", "lambdify", "verify"]

# A name is imported at its first use, so that no verb waits for another's libraries.
_HOMES = {
    "Derivation": "derivations.derivation",
    "Model": "model.specification",
    "check": "checking.api",
    "derive": "derivations.api",
    "fit": "fitting.api",
    "lambdify": "evaluation.api",
    "verify": "verification.api",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'symreg' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"symreg.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
