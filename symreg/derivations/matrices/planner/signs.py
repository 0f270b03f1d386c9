"""Whether a term is plainly not negative, or semidefinite, by its form and the hypotheses."""

from typing import NamedTuple

from symreg.derivations.matrices.planner.algebra import (
    Word,
    fingerprint,
    flipped,
    is_number,
    monomial,
    product,
)
from symreg.derivations.matrices.planner.facts import projected
from symreg.derivations.matrices.planner.rulebook import Rulebook
from symreg.kernel import terms as t
from symreg.kernel.matrices import terms as m
from symreg.kernel.terms import N, Relation, Term
from symreg.model.matrices import gram
from symreg.report.blocks import Text


class Sign(NamedTuple):
    reason: Text
    is_strict: bool = False


class Signs:
    def __init__(self, book: Rulebook) -> None:
        self.book, model = book, book.claim.model
        self._known = {
            fingerprint(size): Sign("", is_strict=True)
            for size in (N, model.k, model.df_residual, N - 1)
        }
        self._known[fingerprint(model.k - 1)] = Sign("")
        for each in (*book.claim.setting.facts, *book.claim.given):
            if each.operator not in ("=", "!="):
                high, low = each.sides if ">" in each.operator else each.sides[::-1]
                gap = book.plain(t.Add((high, -low)))
                self._known[fingerprint(gap)] = Sign(each, "=" not in each.operator)

    def of(self, term: Term) -> Sign | None:
        if known := self._known.get(fingerprint(term)):
            return known
        match term:
            case t.Named() if projected(term):
                return Sign((Relation(term, "=", gram(term)), " is positive semidefinite"))
            case t.Named(value=value):
                return self.of(self.book.plain(value))
            case t.Moment("Var"):
                return Sign(
                    "a variance is never negative"
                    if is_number(term)
                    else "a covariance matrix is positive semidefinite"
                )
            case t.Pow(m.Norm()) | m.Norm():
                return Sign("a length is never negative")
            case t.Moment("E", (inner,)) | m.Trace(inner) | t.Sum(body=inner):
                return self.of(inner)
            case m.Entry(inner, row, column) if row == column and not is_number(inner):
                return (sign := self.of(inner)) and sign._replace(
                    reason=("it is a diagonal entry, and ", sign.reason)
                )
            case t.Add(terms):
                signs = list(map(self.of, terms))
                is_strict = any(sign and sign.is_strict for sign in signs)
                return Sign(_each("term", term, is_strict), is_strict) if all(signs) else None
            case t.Pow(base, power) if not is_number(term) and (m.as_rational(power) or 0) < 0:
                return (sign := self.of(base)) and Sign(
                    (term, " is positive definite, as ", sign.reason), True
                )
            case t.Mul() | t.Div() | t.Pow() | t.Number() | m.Identity():
                return self._of_product(term)
        return None

    def _of_product(self, term: Term) -> Sign | None:
        number, scalars, word = monomial(term)
        signs = [self._of_word(word)] if word else []
        for base, power in scalars:
            if power % 2 == 0:
                is_sigma = (known := self._known.get(fingerprint(base))) and known.is_strict
                signs.append(Sign("", True) if is_sigma else Sign("a square is never negative"))
            elif isinstance(base, t.Mul):
                signs.append(self._of_word(base.factors))
            else:
                signs.append(None if base == term else self.of(base))
        found = [sign for sign in signs if sign]
        if number < 0 or len(found) < len(signs):
            return None
        reasons = [*dict.fromkeys(sign.reason for sign in found if sign.reason)]
        is_strict = number > 0 and all(sign.is_strict for sign in found)
        return Sign(
            reasons[0] if len(reasons) == 1 else _each("factor", term, is_strict), is_strict
        )

    def _of_word(self, word: Word) -> Sign | None:
        """F′SF, with S semidefinite or absent."""
        half, model = len(word) // 2, self.book.claim.model
        blocks: dict[Term, Term] = {model.design_part(a): model.design_part(3 - a) for a in (1, 2)}
        if not half:
            return self.of(word[0])
        mirrors = (
            flipped(word[-half:], known) for known in (frozenset[Term](), self.book.symmetric)
        )
        if fingerprint(product(*word[:half])) not in (
            fingerprint(product(*each)) for each in mirrors
        ):
            return None
        has_rank = half == 1 and word[-1] in (model.design, m.Ones(N), *blocks)
        if half == 1 and word[-1] in blocks and projected(word[1]) == (blocks[word[-1]], False):
            return Sign((model.design, " has full column rank"), True)
        if len(word) % 2:
            middle = self.of(word[half])
            return middle and Sign(
                ("a quadratic form, and ", middle.reason), middle.is_strict and has_rank
            )
        if has_rank:
            return Sign((word[-1], " has full column rank"), True)
        if is_number(product(*word)):
            return Sign("a sum of squares is never negative")
        return Sign("a matrix times its own transpose is positive semidefinite")


def _each(part: str, term: Term, is_strict: bool) -> str:
    if is_number(term):
        return f"no {part} is negative" + (", and the whole is not zero" if is_strict else "")
    return f"each {part} is positive semidefinite" + (", one of them definite" if is_strict else "")
