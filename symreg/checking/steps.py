"""One step of a chain, with the context in which it is read and the result of proving it."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import cast

from symreg.checking import prose
from symreg.checking.context import Context
from symreg.checking.definitions import DefinitionTarget
from symreg.checking.documents.chains import RelationChain, Side
from symreg.checking.readings import Link, Outcome, Scenario, attempt
from symreg.kernel.terms import Operator
from symreg.notation.syntax import Node

_ENOUGH = 2000  # lexemes of a display, to tell its habits
_HATTED = re.compile(r"hat\s*\{?\s*(\\beta|\\alpha|[abβα]\b)|[βα]\u0302")
_EXPECTATION = re.compile(r"(?<![A-Za-z])E\W*(left)?[(\[{]")
_TRUE_SIGMA = re.compile(
    r"(hat|tilde)\W*sigma|(?<![A-Za-z])(E|V|[Vv]ar|[Cc]ov|s|SE|se)(?![A-Za-z])"
)
_COUNTS = re.compile(r"SS|MS|R\^|[nN]\s*-\s*\(?\s*(?:1\s*-\s*)?[pkK]")  # where p and k count
_ESTIMATED_SIGMA = re.compile(r"hat\W*sigma|MS|(?<![A-Za-z\\])s(_\{?[eu]\}?)?\^")
_CAPITAL_DEVIATION = re.compile(r"S(\^\{?2\}?)?_\{?[xyXY](?![xyXY,])")  # so S_xy is a covariance
_OWN_SIGMA = re.compile(r"\\sigma(\^\{?2\}?)?_\{?[ijt](?![A-Za-z])")


@dataclass
class ChainStep:
    """Two sides of a chain to compare. `link` and `outcome` need both to have a syntax tree."""

    chain: RelationChain
    context: Context
    left: Side
    right: Side

    @cached_property
    def target(self) -> DefinitionTarget:
        return DefinitionTarget(self.left.tree, self.context)

    @cached_property
    def link(self) -> Link:
        left, right = cast(Node, self.left.tree), cast(Node, self.right.tree)
        operator = cast(Operator, self.right.operator)
        return Link(left, operator, right, self._loose() | self.target.topics)

    @cached_property
    def outcome(self) -> Outcome:
        """In the present model or, if the text may have gone back to one, in an earlier model."""
        context, scheme = self.context, self.context.scheme
        if _OWN_SIGMA.search(self.chain.text):
            scheme = scheme.but(errors="heteroskedastic")
        outcome = attempt(self.link, Scenario(scheme), context.glossary)
        error = outcome.unreadable
        for earlier in context.earlier(unread=bool(error)) if not outcome.proof else ():
            remark = (
                f"in the model {earlier.model.formula}" if earlier.model != scheme.model else ""
            )
            other = attempt(self.link, Scenario(earlier, (), remark), context.glossary)
            if other.proof or (other.first and not outcome.first):
                outcome = other
            if outcome.proof:
                break
        outcome.unreadable = error
        return outcome

    @property
    def has_hats(self) -> bool:
        return bool(_HATTED.search(self.chain.text))

    def _one_hat_short(self) -> bool:
        """Whether just one coefficient of this display has no hat, where the author gives hats."""
        text = "".join(lexeme.text for lexeme in self.chain.formula.lexemes[:_ENOUGH])
        hats = len(_HATTED.findall(text))
        habit = self.context.always_hats and self.target.head and not prose.is_optimum(self.chain)
        return bool(hats or habit) and text.count(r"\beta") + text.count(r"\alpha") == hats + 1

    def _loose(self) -> frozenset[str]:
        """The names that may, in this chain, have another than their first meaning."""
        text = self.chain.text
        allowed = {
            "trial values": True,
            "Var": _ESTIMATED_SIGMA.search(text),
            "S_xy": _CAPITAL_DEVIATION.search(text),
            "counts": _COUNTS.search(text),
            "coefficients": not (
                self.has_hats or _EXPECTATION.search(text) or self._one_hat_short()
            ),
            "σ": not _TRUE_SIGMA.search(text),
            "ε": r"\partial" in text and self.right.text == "0",
            "e": self.context.scheme.error in ("", "e"),
        }
        return frozenset(topic for topic, allow in allowed.items() if allow)
