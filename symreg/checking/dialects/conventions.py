"""The standard names whose meaning differs from author to author, and one reading's choices."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Literal, NamedTuple

from symreg.kernel.terms import N, Name, Named, Term
from symreg.model.estimators import Estimator
from symreg.model.matrices import LinearModel
from symreg.model.process import SIGMA
from symreg.names.quantities import root_of
from symreg.names.resolver import table
from symreg.notation.characters import ACCENTS
from symreg.notation.identifiers import Identifier


class Convention(NamedTuple):
    """What a name can mean. A `rare` meaning needs a definition, or a sign of it in the chain.

    A definition that chooses a meaning rules out the others, unless they can `coexist`.
    """

    usual: tuple[str, ...]
    rare: tuple[str, ...] = ()
    coexist: bool = False


AT_ESTIMATES = "at the estimates"
EXPLAINED, RESIDUAL = "the explained sum of squares", "the residual sum of squares"
COEFFICIENTS, REGRESSORS = "the number of coefficients", "the number of regressors"
# Unhatted letters that may stand for estimates.
UNHATTED = {
    "coefficients": Convention(("free",), (AT_ESTIMATES,)),
    "trial values": Convention(("free", AT_ESTIMATES)),
    "σ": Convention(("free",), (AT_ESTIMATES, "at the unbiased estimate")),
}
CONVENTIONS = {
    **UNHATTED,
    "SSE": Convention((EXPLAINED, RESIDUAL)),
    "ESS": Convention((EXPLAINED,), (RESIDUAL,)),
    "MSE": Convention(("SSres/(n − p)", "the explained mean square", "SSres/n")),
    "MSR": Convention(("the explained mean square", "SSres/(n − p)")),
    "σ̂²": Convention(("SSres/(n − p)", "SSres/n", "SSres/(n − 1)")),
    "σ̃²": Convention(("SSres/n", "SSres/(n − p)"), ("SSres/(n − 1)",)),
    "s²": Convention(("SSres/(n − p)", "SSres/n"), ("SSres/(n − 1)",)),
    "SE²": Convention(("SSres/(n − p)", "σ²", "SSres/n"), coexist=True),
    "s_x²": Convention(("over n − 1", "over n")),
    "s_xy": Convention(("over n − 1", "over n", "undivided")),
    "S_x²": Convention(("over n − 1", "over n"), ("undivided",)),
    "S_xy": Convention(("undivided",), ("over n − 1", "over n")),
    "Var": Convention(("the variance",), ("its estimate",)),
    "E[…]²": Convention(("the mean of the square", "the square of the mean"), coexist=True),
    "t": Convention(("about 0", "about β"), coexist=True),
    "p": Convention((COEFFICIENTS, REGRESSORS)),
    "k": Convention((REGRESSORS, COEFFICIENTS)),
    "e": Convention(("the residual",), ("the error",), coexist=True),
    "ε": Convention(("the error",), ("the residual",), coexist=True),
}


class Choices:
    """`made` collects the topics on which a reading had to choose, and `offered` their options."""

    def __init__(
        self,
        settled: Mapping[str, tuple[str, ...]],
        loose: frozenset[str],
        chosen: Mapping[str, str],
    ) -> None:
        self._settled, self.loose, self.made = settled, loose, dict(chosen)
        self.offered: dict[str, tuple[str, ...]] = {}

    def __call__(self, topic: str, *options: str) -> str:
        """A topic that is no convention comes with its own options."""
        if not options:
            usual, rare, _ = CONVENTIONS[topic]
            more = (*usual, *rare) if topic in self.loose else ()
            options = tuple(dict.fromkeys([*self._settled.get(topic, usual), *more]))
        return self.made.setdefault(topic, self.offered.setdefault(topic, options)[0])


# In lower case, with any subscript run on.
_ATTRIBUTES = table(
    {
        "sst tss ssto sstot sstotal totalss": "ss_total",
        "ssreg regss ssm mss ssmodel ssregression ssexp ssexplained": "ss_explained",
        "ssres ssresid ssresidual ssresiduals sserr sserror resss": "ss_residual",
        "msreg msm msmodel msregression": "ms_explained",
        "msres msresid msresidual mserror mserr": "ms_residual",
    }
)
_VARIANCES = {"hat": "σ̂²", "tilde": "σ̃²", "": "s²"}
_SUMS, _MEANS, _ROOTS = ("sse", "ssr", "ess", "rss"), ("mse", "msr"), ("ser", "rse", "rmse")
ABBREVIATIONS = (*_ATTRIBUTES, *_SUMS, *_MEANS, *_ROOTS)
Fit = Estimator | LinearModel


@lru_cache(maxsize=1024)
def folded(key: str) -> str:
    """SS_Reg, SSReg and SSREG are one name."""
    return key.lower().replace("_", "") if re.fullmatch(r"[A-Za-z]{2}\w*", key) else key


def statistic(name: Identifier, fit: Fit, choose: Choices) -> Term | None:
    """A sum of squares, a mean square or an estimate of σ: the same for scalars and matrices."""
    word = folded(name.base + name.label)
    shown = Name(word.upper())
    if word in _ATTRIBUTES:
        return getattr(fit, _ATTRIBUTES[word])
    if word in _SUMS:
        topic = "SSE" if word.startswith("ss") else "ESS"
        explained = (choose(topic) == EXPLAINED) == (shown.base == topic)
        return Named(shown, fit.ss_explained if explained else fit.ss_residual)
    if word in _MEANS:
        return Named(shown, variance(shown.base, fit, choose))
    if word in _ROOTS:
        return root_of(Named(Name("s", sup="2"), variance("s²", fit, choose)))
    is_of_error = name.label.removesuffix(ACCENTS["hat"]) + name.tag in ("", "ε", "u", "e")
    is_s = name.base == "s" or (name.base == "S" and (name.sub or name.power))
    if is_of_error and name.accent in _VARIANCES and (name.base == "σ" if name.accent else is_s):
        square = Name(name.base, name.accent, sup="2")  # type: ignore[arg-type]
        return root_of(Named(square, variance(_VARIANCES[name.accent], fit, choose)))
    return None


def of_statistics(name: Term, fit: Fit) -> Iterator[tuple[Literal["mark"], Term]]:
    """The sums and mean squares that are mistaken for one another, by names with one meaning."""
    plain: dict[Term, Name] = {
        fit.ss_explained: Name("SS", sub="reg"),
        fit.ss_residual: Name("SS", sub="res"),
        fit.ms_explained: Name("MS", sub="reg"),
    }
    sums = (fit.ss_total, fit.ss_explained, fit.ss_residual)
    meant = (name, *name.children) if isinstance(name, Named) else ()
    for group in (sums, (fit.ms_explained, fit.error_variance)):
        if any(each in group for each in meant):
            for other in (each for each in group if each not in meant):
                yield "mark", Named(plain[other], other) if other in plain else other


def other_meaning(topic: str, meaning: str) -> str:
    """For a topic with two usual meanings."""
    (other,) = {*CONVENTIONS[topic].usual} - {meaning}
    return other


def variance(topic: str, fit: Fit, choose: Choices) -> Term:
    match choose(topic):
        case "SSres/n":
            return fit.ml_variance
        case "SSres/(n − 1)":
            return fit.ss_residual / (N - 1)
        case "the explained mean square":
            return fit.ms_explained
        case "σ²":
            return SIGMA**2
    return fit.error_variance


def sigma(fit: Fit, choose: Choices) -> Term:
    if (meaning := choose("σ")) == "free":
        return SIGMA
    return root_of(fit.ml_variance if meaning == AT_ESTIMATES else fit.error_variance)
