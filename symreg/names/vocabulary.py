"""What the names in a formula mean for one model, and the ways in: read_term and read_claim."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from symreg.errors import SymregError
from symreg.kernel.terms import (
    PI,
    UNIT,
    Call,
    Element,
    N,
    Name,
    Named,
    Pow,
    Relation,
    Term,
    as_term,
)
from symreg.model import population, statistics
from symreg.model.regression import SIGMA, Regression
from symreg.names.operators import FUNCTIONS, OperatorReader, spellings
from symreg.notation.errors import CoefficientError, NotationError
from symreg.notation.identifiers import Identifier, identifier
from symreg.notation.syntax import Node, parse
from symreg.notation.unicode import unicode

QUANTITIES = spellings(
    ss_total="SST TSS SS_tot SS_total",
    ss_explained="SSE ESS SS_reg",
    ss_residual="SSR RSS SS_res",
    ms_explained="MSE EMS MS_reg",
    ms_residual="MSR RMS MS_res",
    durbin_watson="DW",
    f="F",
    t="t",
)
# xbar, beta1, betahat_1, beta_1_hat, S_xx
_SYMPY_NAME = re.compile(
    r"(?P<base>[^\W\d_]+?)_?(?P<accent>hat|bar|tilde)?(?:(?:_|(?=\d))(?P<sub>[^\W_]+?))?"
    r"(?:_?(?P<late>hat|bar|tilde))?"
)
_DELIMITED = re.compile(r"\s*(?:\$\$?|\\[\[(])(?P<inside>[^$]*?)(?:\$\$?|\\[\])])\s*")
_SWAPPED = {"SSE": "SSR", "SSR": "SSE", "MSE": "MSR", "MSR": "MSE"}
# The statistic of one variable, and of two, that a letter with a subscript stands for.
_STATISTICS: dict[str, tuple[Callable[..., Term] | None, Callable[..., Term] | None]] = {
    "S": (None, statistics.centred_sum),
    "s": (statistics.sample_deviation, statistics.sample_covariance),
    "r": (None, statistics.correlation),
    "R": (None, statistics.correlation),
    "μ": (population.expected, None),
    "σ": (population.deviation, population.covariance),
    "ρ": (None, population.correlation),
}


def read_term(source: Any, regression: Regression) -> Term:
    """An expression, from LaTeX, from SymPy, or as it is."""
    vocabulary = Vocabulary(regression)
    term = vocabulary.settled(_reading(source, vocabulary, vocabulary.whole))
    if not isinstance(term, Term):
        raise SymregError("an expression is needed here, without a relation")
    return term


def read_claim(source: Any, regression: Regression) -> tuple[Relation, ...]:
    """One relation for each link of a chain."""
    return read_claims([source], regression)[0]


def read_claims(sources: Sequence[Any], regression: Regression) -> list[tuple[Relation, ...]]:
    """Several claims, in all of which a letter means the same."""
    vocabulary = Vocabulary(regression)
    readings = [_reading(source, vocabulary, vocabulary.relations) for source in sources]
    claims = vocabulary.settled(lambda: [read() for read in readings])
    if any(isinstance(claim, Term) for claim in claims):
        raise SymregError("a claim is a relation, such as sympy.Eq(left, right)")
    return [claim if isinstance(claim, tuple) else (claim,) for claim in claims]


def _reading(
    source: Any, vocabulary: "Vocabulary", read: Callable[[Node], Any]
) -> Callable[[], Any]:
    if isinstance(source, Term | Relation):
        return lambda: source
    if not isinstance(source, str):
        from symreg.notation.symbolic import from_sympy

        return lambda: from_sympy(source, vocabulary.spelt)
    if pasted := _DELIMITED.fullmatch(source):
        source = pasted["inside"]
    with _showing(source):
        tree = parse(source)
    return _showing(source)(lambda: read(tree))


@contextmanager
def _showing(source: str) -> Iterator[None]:
    try:
        yield
    except NotationError as error:
        error.source = source
        raise


class Vocabulary(OperatorReader):
    """The notation of docs/notation.md."""

    def spelt(self, text: str, positions: Sequence[Term]) -> Term:
        """A SymPy symbol's name, with its indices if it has any."""
        if text in self.columns and not positions[1:] and (positions or not self.is_size(text)):
            return self.columns[text][positions[0] if positions else UNIT]
        text = {"R2": "R^2", "s2": "s^2", "sigma2": "sigma^2"}.get(text, text)
        if parts := _SYMPY_NAME.fullmatch(text):
            base, accent, sub = parts["base"], parts["accent"] or parts["late"], parts["sub"]
            text = (f"\\{accent}{{{base}}}" if accent else base) + (f"_{{{sub}}}" if sub else "")
        with _showing(text):
            node = parse(text)
            if text == "h" and len(positions) == 2:
                return self.regression.hat(*positions)
            if len(positions) > 1:
                raise node.error("a sequence takes one index")
            if not positions:
                return self.term(node)
            if text in ("σ", "sigma", r"\sigma"):
                return Element(SIGMA.name, positions[0])
            return self.sampled(node)[positions[0]]

    def is_word(self, word: str) -> bool:
        known = (self.columns, QUANTITIES, FUNCTIONS, ("SS", "MS"))
        return any(word in names for names in known) or self._is_centred_sum(word)

    def words(self, run: Node) -> Sequence[str]:
        """Letters are a product only where that is plain: xy, nSSR, bx. Never ab or SSX."""
        text, first, rest = run.text, run.text[0], run.text[1:]
        if self.is_word(text):
            return [text]
        if first.islower() and rest[0].isupper() and (self.is_word(rest) or rest in "SR"):
            return [first, rest]
        data = [letter == "n" or (letter != "e" and bool(self.variable(letter))) for letter in text]
        scaled = all(data[1:]) and (data[0] or (first.islower() and first not in "sr"))
        paired = len(text) == 2 and (first == "n" or (data[0] and self.averaging))
        if text.isalpha() and (scaled or paired):
            return list(text)
        raise self.unknown(run, text)

    def unknown(self, node: Node, text: str) -> NotationError:
        from difflib import get_close_matches

        if text == "…":
            return node.error(r"dots cannot be read: write a sum with \sum")
        if self.is_word(text):
            return node.error(f"{text} has no meaning with this subscript or superscript")
        close = get_close_matches(text, [*self.columns, *QUANTITIES, *FUNCTIONS], 1, 0.7)
        close = close if len(text) > 2 else []
        remedy = (
            f"did you mean {close[0]}?" if close else "for a product, put spaces between letters"
        )
        return node.error(
            f"{text} is not a name in the model {self.regression.model.formula}: {remedy}"
        )

    def name(self, name: Identifier) -> Term:
        bare = not (name.sub or name.accent or name.tag)
        if bare and name.base == "n" and not (self.averaging and "n" in self.columns):
            return N
        for meaning in (self.index, self.observed, self.coefficient, self.quantity, self.statistic):
            if (term := meaning(name)) is not None:
                return term
        if name.accent:
            raise name.node.error(f"the model has no quantity with this {name.accent}")
        if len(name.base) > 1 or not name.base.isalpha():
            raise self.unknown(name.node, name.base)
        if bare and (name.base == "π" or self.is_size(name.base)):
            return PI if name.base == "π" else N
        return self.letter(name)

    def coefficient(self, name: Identifier) -> Term | None:
        model = self.regression
        own = {(each.name.base, each.name.sub): j for j, each in enumerate(model.coefficients)}
        numbered = {("β", str(j + 1 - model.intercept)): j for j in range(model.p)}
        place = (numbered | own).get((name.base, name.label))
        if place is None and name.base == "β":
            known = ", ".join(map(unicode, model.coefficients))
            reason = f"the model {model.model.formula} has no such coefficient, only {known}"
            raise CoefficientError(reason, name.node.start, name.node.end)
        if place is None or name.tag or name.accent == "tilde":
            return None
        return model.estimates[place] if name.accent else model.coefficients[place]

    def quantity(self, name: Identifier) -> Term | None:
        """One number that describes the fit."""
        model = self.regression
        word = f"{name.base}_{name.label.lower()}" if name.sub else name.base
        if model.model.sums == "SSR/SSE":
            word = _SWAPPED.get(word, word)
        match word + name.tag.replace("adj", "_adj"), name.accent:
            case word, "" if word in QUANTITIES:
                return getattr(model, QUANTITIES[word])
            case ("s", "") | ("σ", "hat"):
                return model.error_deviation
            case "σ", "tilde":
                return root_of(model.ml_variance)
            case "σ", "":
                return SIGMA
            case "R", "":
                return root_of(model.r_squared)
            case "R_adj", "":
                return root_of(model.adjusted_r_squared)
            case "p", "":
                return Named(Name("p"), as_term(model.p), gloss="number of coefficients")
            case "r" | "ρ", "" if len(model.regressors) == 1:
                correlation = statistics.correlation if word == "r" else population.correlation
                return correlation(model.regressors[0], model.y)
        return None

    def statistic(self, name: Identifier) -> Term | None:
        """A letter whose subscript says what it is a statistic of: S_xy, s_x, hᵢⱼ, σᵢ."""
        model = self.regression
        if self._is_centred_sum(name.base) and not (name.sub or name.accent):  # Sxy
            letters = name.node._replace(kind="word", text=name.base[1:], parts=())
            name = name._replace(base="S", sub=letters)
        if name.sub is None or name.base not in (*_STATISTICS, "h", "δ"):
            return None
        if name.base in ("h", "δ"):
            return (
                self._entry_of_matrix(name.base, name.sub) if not name.accent + name.tag else None
            )
        if (position := self.position(name.sub)) is not None or name.label in ("0", "*"):
            return self._own_deviation(name, position)
        pieces = self.pieces(name.sub)
        lone = identifier(pieces[0]) if len(pieces) == 1 else None
        if lone and (estimate := self.coefficient(lone)) in model.estimates and estimate:
            match name.base, name.accent:
                case "σ", "":
                    return population.deviation(estimate)
                case ("s", "") | ("σ", "hat"):
                    return self.standard_error(estimate)
        make = _STATISTICS[name.base][len(pieces) - 1] if len(pieces) <= 2 else None
        if name.accent or make is None or name.tag not in ("", "w" * (name.base == "S")):
            raise name.node.error(
                "this is not a statistic that symreg knows, such as S_{xy} or s_x"
            )
        return make(*map(self.sampled, pieces), *[model.weight] * bool(name.tag))

    def _is_centred_sum(self, word: str) -> bool:
        return len(word) == 3 and word[0] == "S" and all(c in "xyXY" for c in word[1:])

    def _own_deviation(self, name: Identifier, position: Term | None) -> Term | None:
        if (name.base, name.accent, name.tag) != ("σ", "", "") or position is None:
            return None
        if self.regression.model.errors != "heteroskedastic":
            raise name.node.error("only heteroskedastic errors have a σ for each observation")
        return Element(SIGMA.name, position)

    def _entry_of_matrix(self, letter: str, sub: Node) -> Term | None:
        """hᵢⱼ of the hat matrix, and Kronecker's δᵢⱼ."""
        pieces = self.pieces(sub)
        if sub.kind == "number" and len(sub.text) == 2:  # h₁₂
            pieces = [sub._replace(text=digit) for digit in sub.text]
        positions = [position for piece in pieces if (position := self.position(piece))]
        if letter == "δ":
            return statistics.delta(*positions) if len(positions) == len(pieces) == 2 else None
        if len(positions) != len(pieces) or len(pieces) > 2:
            raise sub.error("h takes the row and column of the hat matrix, as in h_{ij}")
        return self.regression.hat(positions[0], positions[-1])

    def power(self, base: Term, exponent: Term) -> Term:
        """s² and R² are quantities of their own, and no squares of roots."""
        match base:
            case Named(value=Call("sqrt", Named(Name(sup="2")) as square)) if exponent == as_term(
                2
            ):
                return square
        return Pow(base, exponent)

    def mean(self, operand: Node, sub: Node | None) -> Term:
        name = identifier(operand)
        if name and name.base == "R" and "R" not in self.columns and not (sub or name.sub):
            return self._raised(root_of(self.regression.adjusted_r_squared), name.power)
        return super().mean(operand, sub)


def root_of(square: Named) -> Named:
    name, gloss = square.name._replace(sup=""), f"root of the {square.gloss}"
    return Named(name, statistics.sqrt(square), square.args, gloss=gloss)
