"""The layer of standard names as other authors use them. Where usage differs, a reading chooses."""

import re
from dataclasses import replace
from functools import partial

from symreg.checking.dialects import conventions
from symreg.checking.dialects.conventions import AT_ESTIMATES, COEFFICIENTS, EXPLAINED, Choices
from symreg.checking.dialects.glossary import Glossary
from symreg.checking.dialects.schemes import DocumentModel
from symreg.checking.dialects.unknown_names import UNDEFINED_FUNCTION, letter_of
from symreg.checking.links import Link
from symreg.kernel.terms import (
    Derivative,
    N,
    Name,
    Named,
    Pow,
    Symbol,
    Term,
    as_term,
    substitute,
    walk,
)
from symreg.model import population, statistics
from symreg.model.estimators import Estimator
from symreg.model.formula import column
from symreg.names import calls, functions, quantities
from symreg.names.columns import columns_of
from symreg.names.observations import observed, sampled
from symreg.names.qualifiers import refitted
from symreg.names.quantities import root_of
from symreg.names.resolver import ANY, Function, Layer, Meaning, Resolver, Variable, table
from symreg.notation.characters import ACCENTS
from symreg.notation.errors import CoefficientError, NotationError
from symreg.notation.identifiers import Identifier, identifier, spell, stem
from symreg.notation.printer import is_name
from symreg.notation.reader import Application
from symreg.notation.syntax import Node

_HAT, _TILDE = ACCENTS["hat"], ACCENTS["tilde"]


class ConventionLayer:
    """One reading's meanings for the standard names."""

    def __init__(self, scheme: DocumentModel, glossary: Glossary, choose: Choices) -> None:
        self.scheme, self.glossary, self.model = scheme, glossary, scheme.regression
        self.choose, self._columns = choose, columns_of(self.model)

    def about_fit(self, names: Resolver, link: Link) -> Resolver:
        """Hats belong to the regression that is run, unless the link gives that one a tilde."""
        fitted = self.scheme.fitted
        has_tilde = any(name.accent == "tilde" and name.base == "β" for name in link.names)
        return (
            names.about(self._fit(names))
            if fitted and fitted.accent == "hat" and not has_tilde
            else names
        )

    def _fit(self, names: Resolver) -> Estimator:
        assert self.scheme.fitted
        formula = self.scheme.fitted.model.parsed
        others = [name for name in formula.columns if name not in self._columns]
        values = {column(x): sampled(Node("word", x, (), 0, 0), names) for x in others}
        regressors = tuple(substitute(each, values) for each in formula.regressors)
        label = self.scheme.fitted.model.formula
        return refitted(self.model, replace(formula, regressors=regressors), label)

    def layer(self) -> Layer:
        values: dict[str, Meaning] = {
            " ".join(conventions.ABBREVIATIONS): self._statistic,
            "dft dfto dftot dftotal": lambda name, names: self._degrees("total"),
            "dfreg dfm dfmodel dfregression": lambda name, names: self._degrees("explained"),
            "dfres dfresid dfresidual dferror": lambda name, names: self._degrees("residual"),
            "dfe dfr": self._degrees_by_letter,
            "ssx ssy sxx sxy syx syy ssxx ssxy ssyx ssyy": self._centred_sum,
            "σ": lambda name, names: conventions.sigma(names.fit, self.choose),
            "σ_*": self._true_deviation,
            "σ̂… σ̃…": self._statistic,
            "s… S…": self._s,
            "t": self._t,
            " ".join(self.glossary.counts): self._count,
            "μ̂…": self._fitted_mean,
            "ε… u… e…": Variable(self._error),
            "x… X…": Variable(self._regressor, lambda names: len(self.model.regressors) == 1),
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
            "mean": Function(self._mean, calls.is_called, takes_subscript=True),
            "SS MS": Function(_by_source, _has_source),
            "SSE SSR RSS": Function(self._objective, self._is_objective),
            "∂": Function(partial(functions.derivative, once=self._derivative), calls.never),
            ANY: UNDEFINED_FUNCTION,
        }
        own = self._own_letters(table(values))
        return Layer(own, table(applied), frozenset({"ss", "ms", "df"}), conventions.folded)

    def _own_letters(self, values: dict[str, Meaning]) -> dict[str, Meaning]:
        """The table with the author's letters for the coefficients and the error."""
        values |= dict.fromkeys(self.glossary.constants, lambda x, names: names.free_letter(x))
        fitted = self.scheme.fitted.letters if self.scheme.fitted else ()
        letters = (*self.scheme.letters, *fitted, *self.glossary.trial)
        for base in {"β", *(base for base, _ in letters)}:
            for key in (base + ANY, base + _HAT + ANY, base + _TILDE + ANY):
                values[key] = partial(self._coefficient, values.get(key))
        if error := self.scheme.error[:1]:
            values[error + ANY] = Variable(self._error)
            values[error + _HAT + ANY] = lambda x, names: observed(names.fit.residual, x, names)
        return values

    # The model's letters

    def _coefficient(
        self, otherwise: Meaning | None, name: Identifier, names: Resolver
    ) -> Term | None:
        model, letter, fitted = self.model, (name.base, name.label), self.scheme.fitted
        fit = self._fit(names) if fitted and name.accent == "tilde" else names.fit
        is_short = fitted is not None and fit.notation.label == fitted.model.formula
        own = fitted.letters if fitted and is_short else self.scheme.letters
        if (
            name.accent
            and letter in own[: fit.p]
            and not name.tag
            and (is_short or name.accent == "hat")
        ):
            return fit.estimates[own.index(letter)]
        if name.accent == "tilde":
            return None
        if letter in self.scheme.letters and not name.tag:
            place = self.scheme.letters.index(letter)
            estimated = name.accent or self.choose("coefficients") == AT_ESTIMATES
            return model.estimates[place] if estimated else model.coefficients[place]
        if letter in self.glossary.trial and not name.tag:
            place = self.glossary.trial[letter] - (not names.fit.intercept)
            is_placed = 0 <= place < names.fit.p
            if is_placed and (name.accent or self.choose("trial values") == AT_ESTIMATES):
                return names.fit.estimates[place]
            if not name.accent:
                return Symbol(Name(name.base, sub=name.label))
        elif name.base == "β" and re.fullmatch(r"\d?", name.label) and not name.tag:
            raise self._no_such_coefficient(name)
        if name.base in ("α", "β"):  # and not as symreg numbers them
            return letter_of(name, names) or names.free_letter(name)
        return otherwise(name, names) if otherwise else None

    def _no_such_coefficient(self, name: Identifier) -> NotationError:
        known = ", ".join(f"{base}_{sub}".rstrip("_") for base, sub in self.scheme.letters)
        written = f"β_{name.label}".rstrip("_")
        reason = f"{written} is not a coefficient of the model, which has {known}"
        kind = CoefficientError if name.label else NotationError
        return kind(reason, name.node.start, name.node.end)

    def _error(self, name: Identifier, names: Resolver) -> Term:
        """Beside the model's own error, another of these letters is another variable."""
        if name.base + name.tag in self.glossary.errors - {self.scheme.error}:
            return names.free_letter(name)
        is_error = self.choose("e" if name.base == "e" else "ε") == "the error"
        name = name._replace(tag="") if name.base + name.tag == self.scheme.error else name
        return observed(self.model.error if is_error else names.fit.residual, name, names)

    def _regressor(self, name: Identifier, names: Resolver) -> Term | None:
        """x* and x₁ᵢ. An x is no other name for the true regressor that it measures."""
        number, index = name.numbered()
        if name.tag == "*" and "x*" in self._columns:
            return observed(self._columns["x*"], name._replace(tag=""), names)
        if (label := f"x{number or name.label}") in self._columns:
            return observed(
                self._columns[label], name._replace(sub=index if number else None), names
            )
        fitted = self.scheme.fitted
        return names.free_letter(name) if fitted and "x" in columns_of(fitted.regression) else None

    def _fitted_mean(self, name: Identifier, names: Resolver) -> Term | None:
        """μ̂ᵢ is a fitted value, but μ̂ is a mean."""
        return observed(names.fit.fitted, name, names) if name.sub else None

    def _capital(self, name: Identifier, names: Resolver) -> Term | None:
        small = name.base.lower()
        return names.look_up(name._replace(base=small)) if names.is_variable(small) else None

    def _count(self, name: Identifier, names: Resolver) -> Term:
        if "counts" not in self.choose.loose:
            return names.free_letter(name)
        topic = self.glossary.counts[name.base]
        counts_all = self.choose(topic) == COEFFICIENTS
        return Named(Name(topic), as_term(self.model.p if counts_all else self.model.df_explained))

    def _mean(self, call: Application, names: Resolver) -> Term:
        """The w of x̄_w is the author's, where the model has no weights."""
        if call.sub and spell(call.sub) == "w" and not self.model.weighted:
            return statistics.mean(sampled(call.argument, names), sampled(call.sub, names))
        return functions.mean(call, names)

    # Sums of squares

    def _statistic(self, name: Identifier, names: Resolver) -> Term | None:
        return conventions.statistic(name, names.fit, self.choose)

    def _degrees(self, source: str) -> Term:
        explained, residual = as_term(self.model.df_explained), self.model.df_residual
        counts = {"total": self.model.df_total, "explained": explained, "residual": residual}
        return Named(Name("df", sub=source), counts[source])

    def _degrees_by_letter(self, name: Identifier, names: Resolver) -> Term:
        """df_E goes with SSE, and df_R with SSR."""
        is_e = (name.base + name.label).lower() == "dfe"
        explained = (self.choose("SSE") == EXPLAINED) == is_e
        return self._degrees("explained" if explained else "residual")

    def _centred_sum(self, name: Identifier, names: Resolver) -> Term:
        """SSx, SXY and SS_xy."""
        letters = (name.base + name.label).lower().lstrip("s")
        nodes = [name.node._replace(kind="word", text=letter, parts=()) for letter in letters]
        return statistics.centred_sum(sampled(nodes[0], names), sampled(nodes[-1], names))

    def _numbered_sum(self, label: str) -> Term | None:
        """S₁₂ and S₁ᵧ, which are centred only if the model has an intercept."""
        variables: dict[str, Term] = {"y": self.model.y}
        variables |= {x[1]: term for x, term in self._columns.items() if re.fullmatch(r"x\d", x)}
        if not (re.fullmatch(r"\d.", label) and variables.keys() >= {*label.lower()}):
            return None
        first, second = (variables[each] for each in label.lower())
        total = statistics.centred_sum(first, second)
        plain = Named(Name("S", sub=label), statistics.total(first * second))
        return total if self.model.intercept else plain

    def _is_objective(self, name: Identifier, following: Node | None, names: Resolver) -> bool:
        """SSE(a, b)"""
        inside = calls.bracketed(following)
        return inside is not None and not name.sub and len(inside.each("list")) == self.model.p > 1

    def _objective(self, call: Application, names: Resolver) -> Term:
        return self.model.objective(list(map(names.read, call.argument.each("list"))))

    # Variances

    def _true_deviation(self, name: Identifier, names: Resolver) -> Term | None:
        return population.deviation(self._columns["x*"]) if "x*" in self._columns else None

    def _s(self, name: Identifier, names: Resolver) -> Term | None:
        """s² and S², and s_xy or S_xy with any of their divisors."""
        if name.tag or (name.base == "S" and not (name.sub or name.power)):
            return None
        if deviation := self._statistic(name, names):
            return deviation
        if name.base == "S" and (total := self._numbered_sum(name.label)):
            return total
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
        variance = conventions.variance("SE²", names.fit, self.choose)
        value = substitute(error.value, {names.fit.error_variance: variance})
        return Named(error.name, value, error.args, error.form)

    def _variance_of(self, call: Application, names: Resolver) -> Term:
        """Some write Var(β̂₁) for its estimate."""
        operand = call.argument.each("given")[0]
        of_estimate = identifier(operand) and calls.is_random(operand)
        if of_estimate and not call.function.accent and self.choose("Var") == "its estimate":
            call = call._replace(function=call.function._replace(accent="hat"), argument=operand)
        return functions.variance(call, names)

    def _encloses_power(self, call: Application, names: Resolver) -> bool:
        """In notes, E(x − μ)² is the expectation of the square, and E[x − μ]² or E(u)² may be."""
        if call.brackets is None or not functions.has_unclear_power(call, names):
            return False
        if functions.is_sum(call.argument) and stem(call.brackets.unbraced()).text != "[":
            return True
        return self.choose("E[…]²") == "the mean of the square"

    def _derivative(self, body: Term, variable: Node, names: Resolver) -> Term:
        """The derivative by β₀ of what is written in β̂₀ is the derivative there."""
        term = functions.differentiated(body, variable, names)
        model, parts = self.model, set(walk(body))
        by = term.variable.base if isinstance(term.variable, Pow) else term.variable
        if by in parts or not isinstance(by, Symbol):
            return term
        places = dict(zip(model.coefficients, range(model.p), strict=True))
        place = places.get(by, self.glossary.trial.get((by.name.base, by.name.sub), model.p))
        if place < model.p and (estimate := model.estimates[place]) in parts:
            return Derivative(body, estimate, tuple(e for e in model.estimates if e != estimate))
        if is_name(body):
            raise variable.error("what is differentiated is not written in this variable")
        return term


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
