"""A model's estimator together with the process under which claims about it are judged."""

from dataclasses import dataclass
from functools import lru_cache

from symreg.errors import SymregError
from symreg.kernel.setting import Setting
from symreg.kernel.terms import Moment, Named, Term
from symreg.model.estimators import DEFINITIONS, Estimator, Solver
from symreg.model.process import SIGMA, Process
from symreg.model.specification import Model


@dataclass(frozen=True, eq=False, kw_only=True)
class Regression(Estimator):
    """`model` says what is fitted, and `process` what is true. By default they agree."""

    model: Model
    process: Process

    @property
    def setting(self) -> Setting:
        return self.process.setting

    @property
    def error(self) -> Named:
        return self.process.error

    def _variance_factor(self, term: Term) -> Term:
        """With a process, any linear estimator has a standard error."""
        if term in self.estimates:
            return super()._variance_factor(term)
        if self.process.errors == "heteroskedastic":
            raise SymregError("under heteroskedastic errors, SE(...) takes only an estimate")
        return Moment("Var", (term,)) / SIGMA**2


@lru_cache(maxsize=128)
def regression(
    model: Model, process: Process | None = None, solver: Solver = DEFINITIONS
) -> Regression:
    return Regression(
        model.parsed,
        model.weight,
        model.notation,
        solver=solver,
        model=model,
        process=process or Process(model.parsed, model.errors, model.weight, model.notation),
    )
