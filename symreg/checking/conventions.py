"""The layer of standard names as other authors use them. Where usage differs, a reading chooses."""

import re
from collections.abc import Mapping
from functools import lru_cache, partial

from symreg.checking.glossary import AT_ESTIMATES, CONVENTIONS, Glossary
from symreg.checking.models import DocumentModel
from symreg.kernel.terms import N, Name, Named, Symbol, Term, as_term, substitute
from symreg.model import statistics
from symreg.model.process import SIGMA
from symreg.names import calls, functions, quantities
from symreg.names.observations import observed, sampled
from symreg.names.quantities import quantity, root_of
from symreg.names.resolver import ANY, Function, Layer, Meaning, Resolver, Variable, table
from symreg.notation.characters import ACCENTS
from symreg.notation.errors import CoefficientError, NotationError
from symreg.notation.identifiers import Identifier, identifier, spell, stem
from symreg.notation.reader import Application
from symreg.notation.syntax import Node

_EXPLAINED = "the explained sum of squares"
_ABBREVIATION = re.compile(r"[A-Za-z]{2}\w*")
_HAT = ACCENTS["hat"]


@lru_cache(maxsize=1024)
def _folded(key: str) -> str:
    """SS_Reg, SSReg and SSREG are one name."""
    return key.lower().replace("_", "") if _ABBREVIATION.fullmatch(key) else key


# In lower case, with any subscript run on.
_ABBREVIATIONS: dict[str, Meaning] = table(
    {
        "sst tss ssto sstot sstotal totalss": quantity(lambda fit: fit.ss_total),
        "ssreg regss ssm mss ssmodel ssregression ssexp ssexplained": quantity(
            lambda fit: fit.ss_explained
        ),
        "ssres ssresid ssresidual ssresiduals sserr sserror resss": quantity(
            lambda fit: fit.ss_residual
        ),
        "msreg msm msmodel msregression": quantity(lambda fit: fit.ms_explained),
        "msres msresid msresidual mserror mserr": quantity(lambda fit: fit.ms_residual),
    }
)


class ConventionLayer:
    """One reading's meanings for the standard names.

    `consulted` collects the topics on which it had to choose, with the options for each. For the
    `loose` topics, every meaning is an option.
    """

    def __init__(
        self,
        scheme: DocumentModel,
        glossary: Glossary,
        loose: frozenset[str],
        choices: Mapping[str, str],
    ) -> None:
        self.scheme, self.glossary, self.model = scheme, glossary, scheme.regression
        self._loose, self._choices = loose, choices
        self.consulted: dict[str, tuple[str, ...]] = {}

    def choose(self, topic: str) -> str:
        if topic not in self.consulted:
            convention = CONVENTIONS[topic]
            more = (*convention.usual, *convention.rare) if topic in self._loose else ()
            self.consulted[topic] = tuple(dict.fromkeys([*self.glossary.options(topic), *more]))
        return self._choices.get(topic, self.consulted[topic][0])

    def layer(self) -> Layer:
        values: dict[str, Meaning] = {
            "sse ssr ess rss": self._sum_of_squares,
            "mse msr": self._mean_square,
            "ser rse rmse": self._regression_error,
            "dft dfto dftot dftotal": lambda name, names: self._degrees("total"),
            "dfreg dfm dfmodel dfregression": lambda name, names: self._degrees("explained"),
            "dfres dfresid dfresidual dferror": lambda name, names: self._degrees("residual"),
            "dfe dfr": self._degrees_by_letter,
            "ssx ssy sxx sxy syx syy ssxx ssxy ssyx ssyy": self._centred_sum,
            "σ": self._sigma,
            "σ̂… σ̃…": self._error_deviation,
            "s… S…": self._s,
            "t": self._t,
            "p k K": self._count,
            "μ̂…": self._fitted_mean,
            "ε… u… e…": Variable(self._error),
            "Z…": Variable(self._capital, lambda names: names.is_variable("z")),
        }
        applied = {
            "E": Function(functions.expectation, calls.is_called, self._encloses_power),
            "ln": Function(functions.elementary("ln"), calls.is_called, self._encloses_power),
            "Var var VAR": Function(self._variance_of, calls.is_called),
            "V": Function(self._variance_of, calls.has_brackets),
            "SE se Se s.e.": Function(self._standard_error, calls.is_called),
            "σ": Function(functions.sigma_of, _is_spread),
            "s S": Function(functions.estimated_deviation, _is_spread),
            "SS MS": Function(_by_source, _has_source),
            "SSE SSR RSS": Function(self._objective, self._is_objective),
        }
        own = self._own_letters(table(values))
        return Layer(_ABBREVIATIONS | own, table(applied), frozenset({"ss", "ms", "df"}), _folded)

    def _own_letters(self, values: dict[str, Meaning]) -> dict[str, Meaning]:
        """The table with the author's letters for the coefficients and the error."""
        for base in {"β", *(base for base, _ in (*self.scheme.letters, *self.glossary.trial))}:
            for key in (base + ANY, base + _HAT + ANY):
                values[key] = partial(self._coefficient, values.get(key))
        if error := self.scheme.error:
            values[error + ANY] = Variable(self._error)
            values[error + _HAT + ANY] = lambda *place: observed(self.model.residual, *place)
        return values

    # The model's letters

    def _coefficient(
        self, otherwise: Meaning | None, name: Identifier, names: Resolver
    ) -> Term | None:
        model, letter = self.model, (name.base, name.label)
        if letter in self.scheme.letters and not name.tag:
            place = self.scheme.letters.index(letter)
            estimated = name.accent or self.choose("coefficients") == AT_ESTIMATES
            return model.estimates[place] if estimated else model.coefficients[place]
        if letter in self.glossary.trial and not name.tag:
            place = self.glossary.trial[letter] - (not model.intercept)
            is_placed = 0 <= place < model.p
            if is_placed and (name.accent or self.choose("trial values") == AT_ESTIMATES):
                return model.estimates[place]
            if not name.accent:
                return Symbol(Name(name.base, sub=name.label))
        elif name.base == "β" and re.fullmatch(r"\d?", name.label) and not name.tag:
            raise self._no_such_coefficient(name)
        if name.base in ("α", "β"):  # and not as symreg numbers them
            return names.free_letter(name)
        return otherwise(name, names) if otherwise else None

    def _no_such_coefficient(self, name: Identifier) -> NotationError:
        known = ", ".join(f"{base}_{sub}".rstrip("_") for base, sub in self.scheme.letters)
        written = f"β_{name.label}".rstrip("_")
        reason = f"{written} is not a coefficient of the model, which has {known}"
        kind = CoefficientError if name.label else NotationError
        return kind(reason, name.node.start, name.node.end)

    def _error(self, name: Identifier, names: Resolver) -> Term:
        is_error = self.choose("e" if name.base == "e" else "ε") == "the error"
        return observed(self.model.error if is_error else self.model.residual, name, names)

    def _fitted_mean(self, name: Identifier, names: Resolver) -> Term | None:
        """μ̂ᵢ is a fitted value, but μ̂ is a mean."""
        return observed(self.model.fitted, name, names) if name.sub else None

    def _capital(self, name: Identifier, names: Resolver) -> Term | None:
        small = name.base.lower()
        return names.look_up(name._replace(base=small)) if names.is_variable(small) else None

    def _count(self, name: Identifier, names: Resolver) -> Term:
        if "counts" not in self._loose:
            return names.free_letter(name)
        topic = name.base.lower()
        counts_all = self.choose(topic) == "the number of coefficients"
        return Named(Name(topic), as_term(self.model.p if counts_all else self.model.df_explained))

    # Sums of squares

    def _sum_of_squares(self, name: Identifier, names: Resolver) -> Term:
        word = (name.base + name.label).upper()
        topic = "SSE" if word.startswith("SS") else "ESS"
        explained = (self.choose(topic) == _EXPLAINED) == (word == topic)
        return Named(Name(word), self.model.ss_explained if explained else self.model.ss_residual)

    def _mean_square(self, name: Identifier, names: Resolver) -> Term:
        word = (name.base + name.label).upper()
        return Named(Name(word), self._variance(word))

    def _degrees(self, source: str) -> Term:
        explained, residual = as_term(self.model.df_explained), self.model.df_residual
        counts = {"total": self.model.df_total, "explained": explained, "residual": residual}
        return Named(Name("df", sub=source), counts[source])

    def _degrees_by_letter(self, name: Identifier, names: Resolver) -> Term:
        """df_E goes with SSE, and df_R with SSR."""
        is_e = (name.base + name.label).lower() == "dfe"
        explained = (self.choose("SSE") == _EXPLAINED) == is_e
        return self._degrees("explained" if explained else "residual")

    def _centred_sum(self, name: Identifier, names: Resolver) -> Term:
        """SSx, SXY and SS_xy."""
        letters = (name.base + name.label).lower().lstrip("s")
        nodes = [name.node._replace(kind="word", text=letter, parts=()) for letter in letters]
        return statistics.centred_sum(sampled(nodes[0], names), sampled(nodes[-1], names))

    def _is_objective(self, name: Identifier, following: Node | None, names: Resolver) -> bool:
        """SSE(a, b)"""
        inside = calls.bracketed(following)
        return inside is not None and not name.sub and len(inside.each("list")) == self.model.p > 1

    def _objective(self, call: Application, names: Resolver) -> Term:
        return self.model.objective(list(map(names.read, call.argument.each("list"))))

    # Variances

    def _variance(self, topic: str) -> Term:
        match self.choose(topic):
            case "SSres/n":
                return self.model.ml_variance
            case "SSres/(n − 1)":
                return self.model.ss_residual / (N - 1)
            case "the explained mean square":
                return self.model.ms_explained
            case "σ²":
                return SIGMA**2
        return self.model.error_variance

    def _sigma(self, name: Identifier, names: Resolver) -> Term:
        meaning, model = self.choose("σ"), self.model
        if meaning == "free":
            return SIGMA
        return root_of(model.ml_variance if meaning == AT_ESTIMATES else model.error_variance)

    def _regression_error(self, name: Identifier, names: Resolver) -> Term:
        return root_of(Named(Name("s", sup="2"), self._variance("s²")))

    def _error_deviation(self, name: Identifier, names: Resolver) -> Term | None:
        """σ̂, σ̃ or s, with or without the error as a subscript."""
        if name.label.removesuffix(_HAT) + name.tag not in ("", "ε", "u", "e"):
            return None
        topic = {"hat": "σ̂²", "tilde": "σ̃²", "": "s²"}[name.accent]
        square = Name(name.base, name.accent, sup="2")  # type: ignore[arg-type]
        return root_of(Named(square, self._variance(topic)))

    def _s(self, name: Identifier, names: Resolver) -> Term | None:
        """s² and S², and s_xy or S_xy with any of their divisors."""
        if name.tag or (name.base == "S" and not (name.sub or name.power)):
            return None
        if deviation := self._error_deviation(name, names):
            return deviation
        standard = quantities.sample_deviation(name, names)
        if not isinstance(standard, Named) or standard.form == "call":
            return standard
        paired = len(standard.args) == 2
        divisor = self.choose(name.base + ("_xy" if paired else "_x²"))
        value: Term = statistics.centred_sum(standard.args[0], standard.args[-1])
        if divisor != "undivided":
            value /= N if divisor == "over n" else N - 1
        named = Named(Name(name.base, sup="" if paired else "2"), value, standard.args)
        return named if paired else root_of(named)

    def _t(self, name: Identifier, names: Resolver) -> Term | None:
        model = self.model
        if self.choose("t") == "about β" and model.regressors:
            return model.t_statistic(model.intercept, model.coefficients[model.intercept])
        return None

    def _standard_error(self, call: Application, names: Resolver) -> Term:
        error = functions.standard_error(call, names)
        value = substitute(error.value, {self.model.error_variance: self._variance("SE²")})
        return Named(error.name, value, error.args, error.form)

    def _variance_of(self, call: Application, names: Resolver) -> Term:
        """Some write Var(β̂₁) for its estimate."""
        of_estimate = identifier(call.argument) and calls.is_random(call.argument)
        if of_estimate and not call.function.accent and self.choose("Var") == "its estimate":
            call = call._replace(function=call.function._replace(accent="hat"))
        return functions.variance(call, names)

    def _encloses_power(self, call: Application, names: Resolver) -> bool:
        """In notes, E(x − μ)² is the expectation of the square, and E[x − μ]² or E(u)² may be."""
        if call.brackets is None or not functions.has_unclear_power(call, names):
            return False
        if functions.is_sum(call.argument) and stem(call.brackets.unbraced()).text != "[":
            return True
        return self.choose("E[…]²") == "the mean of the square"


def _is_spread(name: Identifier, following: Node | None, names: Resolver) -> bool:
    """σ²{b₁} and s(Y − Ŷ): in notes, anything random in brackets."""
    is_group = following is not None and following.kind == "group" and not name.sub
    return following is not None and is_group and calls.is_random(following.parts[0])


def _has_source(name: Identifier, following: Node | None, names: Resolver) -> bool:
    """SS(Res)"""
    inside = calls.bracketed(following)
    return inside is not None and not name.sub and names.is_word(name.base + spell(inside))


def _by_source(call: Application, names: Resolver) -> Term:
    return names.value(Identifier(call.function.node, call.function.base + spell(call.argument)))
