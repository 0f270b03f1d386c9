"""The standard names as other authors use them. Where usage differs, a reading makes a choice."""

import re
from collections.abc import Callable, Mapping

from symreg.checking.schemes import Scheme
from symreg.kernel.terms import (
    UNIT,
    Call,
    Element,
    Fold,
    Moment,
    N,
    Name,
    Named,
    Term,
    as_term,
    sequences,
    substitute,
    walk,
)
from symreg.model import statistics
from symreg.model.regression import SIGMA
from symreg.names.operators import spellings
from symreg.names.vocabulary import Vocabulary, root_of
from symreg.notation.characters import ACCENTS
from symreg.notation.identifiers import Identifier, identifier, scripts, spell, stem
from symreg.notation.syntax import Node

Options = Callable[[str], tuple[str, ...]]

# In lower case, with any subscript run on.
_WORDS = spellings(
    ss_total="sst tss ssto sstot sstotal totalss",
    ss_explained="ssreg regss ssm mss ssmodel ssregression ssexp ssexplained",
    ss_residual="ssres ssresid ssresidual ssresiduals sserr sserror resss",
    ms_explained="msreg msm msmodel msregression",
    ms_residual="msres msresid msresidual mserror mserr",
    df_total="dft dfto dftot dftotal",
    df_explained="dfreg dfm dfmodel dfregression",
    df_residual="dfres dfresid dfresidual dferror",
    dfE="dfe", dfR="dfr",
    deviation="ser rse rmse",
    SSE="sse", SSR="ssr", ESS="ess", RSS="rss", MSE="mse", MSR="msr",
)  # fmt: skip
_CENTRED = re.compile(r"ss?([xy])([xy])|ss([xy])")


class Conventions(Vocabulary):
    """`consulted` collects the choices that this reading met, with the options for each."""

    def __init__(self, scheme: Scheme, options: Options, choices: Mapping[str, str]) -> None:
        super().__init__(scheme.regression)
        self.scheme, self._options, self._choices = scheme, options, choices
        self.consulted: dict[str, tuple[str, ...]] = {}

    def choose(self, topic: str) -> str:
        if topic not in self.consulted:
            self.consulted[topic] = self._options(topic)
        return self._choices.get(topic, self.consulted[topic][0])

    def is_word(self, word: str) -> bool:
        lower = word.lower()
        known = word[0].isupper() and (lower in _WORDS or bool(_CENTRED.fullmatch(lower)))
        return known or word == "df" or super().is_word(word)

    def variable(self, base: str, accent: str = "") -> Term | None:
        model = self.regression
        if accent == "hat" and base in ("μ", self.scheme.error or "μ"):
            return model.fitted if base == "μ" else model.residual
        if not accent and base not in self.columns and base in (*"εue", self.scheme.error):
            meaning = self.choose("e" if base == "e" else "ε")
            return model.error if meaning == "the error" else model.residual
        return super().variable(
            base.lower() if base in "XYZ" and base.lower() in self.columns else base, accent
        )

    def observed(self, name: Identifier) -> Term | None:
        """μ̂ᵢ is a fitted value, but μ̂ is a mean."""
        return None if name.base == "μ" and not name.sub else super().observed(name)

    def quantity(self, name: Identifier) -> Term | None:
        model, word = self.regression, (name.base + name.label).lower()
        if len(name.base) > 1 and not name.accent and not name.tag:
            if found := _CENTRED.fullmatch(word):
                letters = [found[3]] * 2 if found[3] else found.groups()[:2]
                first, second = (
                    self.sampled(Node("word", str(letter), (), name.node.start, name.node.end))
                    for letter in letters
                )
                return statistics.centred_sum(first, second)
            if word in _WORDS:
                return self._sum_of_squares(_WORDS[word])
        match name.base, name.accent, name.label.removesuffix(ACCENTS["hat"]) + name.tag:
            case "σ", "hat" | "tilde", "" | "ε" | "u" | "e":
                return self._deviation("σ̂²" if name.accent == "hat" else "σ̃²", name)
            case "s" | "S", "", "" | "ε" | "u" | "e" if name.base == "s" or name.sub or name.power:
                return self._deviation("s²", name)
            case "t", "", "" if self.choose("t") == "about β":
                return (
                    model.t_statistic(model.intercept, model.coefficients[model.intercept])
                    if model.regressors
                    else None
                )
        return super().quantity(name)

    def count(self, topic: str) -> Term:
        whole = self.choose(topic) == "the number of coefficients"
        return Named(
            Name(topic), as_term(self.regression.p if whole else self.regression.df_explained)
        )

    def _sum_of_squares(self, kind: str) -> Term:
        model = self.regression
        if kind in ("SSE", "SSR", "ESS", "RSS"):
            topic = "SSE" if kind.startswith("SS") else "ESS"
            explained = (self.choose(topic) == "the explained sum of squares") == (kind == topic)
            return Named(Name(kind), model.ss_explained if explained else model.ss_residual)
        if kind in ("dfE", "dfR"):
            explained = (self.choose("SSE") == "the explained sum of squares") == (kind == "dfE")
            kind = "df_explained" if explained else "df_residual"
        if kind.startswith("df"):
            count = (
                N - int(model.intercept) if kind == "df_total" else as_term(getattr(model, kind))
            )
            return Named(Name("df", sub=kind[3:]), count)
        if kind in ("MSE", "MSR"):
            return Named(Name(kind), self._variance(kind))
        if kind == "deviation":
            return root_of(Named(Name("s", sup="2"), self._variance("s²")))
        return getattr(model, kind)

    def _variance(self, topic: str) -> Term:
        model = self.regression
        match self.choose(topic):
            case "SSres/n":
                return model.ml_variance
            case "SSres/(n − 1)":
                return model.ss_residual / (N - 1)
            case "the explained mean square":
                return model.ms_explained
            case "σ²":
                return SIGMA**2
        return model.error_variance

    def _deviation(self, topic: str, name: Identifier) -> Term:
        square = Name(name.base, name.accent, sup="2")  # type: ignore[arg-type]
        return root_of(Named(square, self._variance(topic)))

    def statistic(self, name: Identifier) -> Term | None:
        if name.base not in ("s", "S") or name.sub is None or name.tag or name.accent:
            return super().statistic(name)
        standard = super().statistic(name._replace(base="s"))
        if not isinstance(standard, Named) or standard.form == "call":
            return standard
        first, second = standard.args[0], standard.args[-1]
        paired = len(standard.args) == 2
        divisor = self.choose(name.base + ("_xy" if paired else "_x²"))
        value: Term = statistics.centred_sum(first, second)
        if divisor != "undivided":
            value /= N if divisor == "over n" else N - 1
        named = Named(Name(name.base, sup="" if paired else "2"), value, standard.args)
        return named if paired else root_of(named)

    def standard_error(self, term: Term) -> Term:
        error = self.regression.standard_error(term)
        value = substitute(error.value, {self.regression.error_variance: self._variance("SE²")})
        return Named(error.name, value, error.args, error.form)

    def function(self, name: Identifier, following: Node | None) -> str | None:
        """SS(Res), SSE(a, b), and σ²{b₁} and s(b₁) for a variance and a standard error."""
        if following is None or following.kind != "group" or name.sub:
            return super().function(name, following)
        inside = following.parts[0]
        if name.base in ("σ", "s", "S") and _is_random(inside):
            exact = name.base == "σ" and not name.accent
            return "SE" if not exact else "Cov" if inside.kind == "list" else "SD"
        if name.base in ("SS", "MS") and (name.base + spell(inside)).lower() in _WORDS:
            return "SS"
        if name.base in ("SSE", "SSR", "RSS") and len(inside.each("list")) == self.regression.p > 1:
            return "objective"
        return super().function(name, following)

    def apply(self, kind: str, function: Identifier, argument: Node) -> Term:
        if kind == "SS":
            return self._sum_of_squares(_WORDS[(function.base + spell(argument)).lower()])
        of_estimate = (
            kind == "Var" and not function.accent and identifier(argument) and _is_random(argument)
        )
        if of_estimate and self.choose("Var") == "its estimate":
            return super().apply(kind, function._replace(accent="hat"), argument)
        if kind == "objective":
            return self.regression.objective(list(map(self.term, argument.each("list"))))
        return super().apply(kind, function, argument)

    def power(self, base: Term, exponent: Term) -> Term:
        match base:
            case Call("sqrt", Moment("Var") as variance) if exponent == as_term(2):
                return variance
        return super().power(base, exponent)

    def _raised(self, base: Term, power: Node | None) -> Term:
        if power and power.text == "0":
            raise power.error("a superscript 0 marks a hypothesised value")
        return super()._raised(base, power)

    def power_of_call(self, function: Identifier, power: Node) -> Term:
        """In notes, E(x − μ)² is the expectation of the square, and E[x − μ]² may be."""
        group = stem(power.unbraced())
        if group.text == "[" and self.choose("E[…]²") == "the square of the mean":
            value = self.apply(function.base, function, group.parts[0])
            return self._raised(value, scripts(power.unbraced())["sup"])
        return self.apply(function.base, function, power)

    def with_moments(self, term: Term) -> Term:
        """Var(x) and Cov(xᵢ, yᵢ) are moments of the population to some, of the sample to others."""
        loose = [
            part
            for part in walk(term, stop=Fold)
            if isinstance(part, Moment) and self._is_loose(part)
        ]
        if not loose or (meaning := self.choose("moments")) == "as written":
            return term

        def change(part: Term) -> Term:
            if part not in done:
                inner = part.map(change)
                done[part] = (
                    self._moment(inner, meaning)
                    if part in loose and isinstance(inner, Moment)
                    else inner
                )
            return done[part]

        done: dict[Term, Term] = {}
        return change(term)

    def _is_loose(self, moment: Moment) -> bool:
        indices = frozenset().union(*[operand.free for operand in moment.operands])
        regressors = sequences(*self.regression.regressors)
        plain = any(
            isinstance(each, Element) and each.name in regressors for each in moment.operands
        )
        return not moment.conditional and (indices == {UNIT} or (len(indices) == 1 and plain))

    def _moment(self, moment: Moment, meaning: str) -> Term:
        if meaning == "given x":
            return Moment(moment.kind, moment.operands, True)
        terms = [substitute(each, dict.fromkeys(each.free, UNIT)) for each in moment.operands]
        if meaning == "of the population":
            return Moment(moment.kind, tuple(terms))
        if moment.kind == "E":
            return statistics.mean(terms[0])
        return statistics.centred_sum(terms[0], terms[-1]) / (N if meaning.endswith("n") else N - 1)


def _is_random(node: Node) -> bool:
    """Whether it is written with the response, an error or an estimate."""
    if node.kind == "accent" and node.text == "hat":
        return True
    parts = node.parts[:1] if node.kind in ("sub", "sup") else node.parts
    return node.text in list("yYεueb") or any(map(_is_random, parts))
