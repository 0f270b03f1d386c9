"""A named result: the script that derives it, in whichever model is asked for."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

from symreg.derivations.derivation import Derivation
from symreg.errors import LimitError, SymregError
from symreg.kernel.terms import Relation, Term
from symreg.model.specification import Model
from symreg.report.blocks import Text

MAX_REGRESSORS = 3  # every result fits; with one more, only some do
Script = Callable[[Derivation], None]


class MeaninglessError(SymregError):
    """The result says nothing in this model, or is not derived in it. `lack` is what it needs."""

    def __init__(self, lack: str, name: str = "this result") -> None:
        super().__init__(f"{name} needs {lack}: choose another model")
        self.lack = lack


@dataclass(frozen=True)
class Topic:
    name: str
    title: str
    script: Script
    instruments: bool = False  # whether it holds in a model that has them

    def derive(self, model: Model) -> Derivation:
        if model.parsed.instruments is not None and not self.instruments:
            raise MeaninglessError("a least-squares fit, without instruments", self.name)
        proof = Derivation(self.title, model, name=self.name)
        try:
            self.script(proof)
        except MeaninglessError as error:
            raise MeaninglessError(error.lack, self.name) from None
        except LimitError as error:
            remedy = f"use at most {MAX_REGRESSORS} regressors, or simpler ones"
            raise LimitError(f"{self.name} is too large in this model: {remedy}") from error
        return proof

    def used_by(self, proof: Derivation, *subjects: Term | Relation) -> Text:
        """Derive this result for another derivation to build on, and point to it.

        The pointer is to the equations that `refer` finds, or else to its section.
        """
        source = derived(self, proof.regression.model)
        section, equations = proof.use(source), source.refer(*subjects)
        return equations if equations.labels else section


# Results that others build on are derived once. Nothing adds to them afterwards.
derived = lru_cache(maxsize=2048)(Topic.derive)


def topic(title: str, instruments: bool = False) -> Callable[[Script], Topic]:
    """Make a script a topic, named after it."""
    return lambda script: Topic(script.__name__.replace("_", "-"), title, script, instruments)


def require(present: object, lack: str) -> None:
    if not present:
        raise MeaninglessError(lack)
