"""The symbol that heads a chain is defined by its first sound side, so that no fault spreads."""

from symreg.checking.dialects.glossary import Entry
from symreg.checking.documents.chains import RelationChain
from symreg.checking.findings import Finding
from symreg.checking.links import is_numeric
from symreg.checking.roles import definitions
from symreg.checking.scope import Scope
from symreg.checking.steps import Step
from symreg.notation.syntax import Node


class ChainHead:
    def __init__(self, chain: RelationChain, scope: Scope) -> None:
        self._symbol, self._glossary = definitions.symbol(chain.sides[0].tree), scope.glossary
        self._earlier = self._entry
        self._is_waiting = False  # for a side that can define it

    @property
    def _entry(self) -> Entry | None:
        return self._glossary.entries.get(self._symbol.key) if self._symbol else None

    def follow(self, step: Step, finding: Finding) -> None:
        """Take in a link that has been judged."""
        if (entry := self._entry) is None:
            return
        right = step.right.tree
        is_first = step.right is step.chain.sides[1] and entry is not self._earlier
        is_doubted = finding.is_fault and entry.body is step.left.tree and isinstance(right, Node)
        if is_first:
            self._is_waiting = finding.is_fault or not entry.body
            if finding.is_fault:
                definitions.define(entry.head, None, step)
        elif step.right.operator != "=":
            self._is_waiting = False
        elif is_doubted and finding.offset is None:  # the slip may be on either side
            definitions.define(entry.head, None, step)
        elif self._is_waiting or (is_doubted and (finding.offset or 0) < step.right.offset()):
            self._is_waiting = True
            if isinstance(right, Node) and not is_numeric(right) and step.alone(right):
                definitions.define(entry.head, right, step)
                self._is_waiting = False
