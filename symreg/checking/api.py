"""The verb check: every link of every chain in some documents."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from os import PathLike
from pathlib import Path

from symreg.checking.documents.chains import RelationChain, Side, chains
from symreg.checking.documents.pages import Page, documents
from symreg.checking.documents.primes import mark_other_primes
from symreg.checking.documents.scanning import (
    Comment,
    Event,
    MathSpan,
    Missing,
    Scanner,
    SectionTitle,
)
from symreg.checking.documents.shapes import StatedShape, stated_shapes
from symreg.checking.findings import Finding, Report, Statement
from symreg.checking.judging import judge, of_expression
from symreg.checking.links import written
from symreg.checking.roles.comments import obey
from symreg.checking.roles.explanations import explanations
from symreg.checking.roles.sizes import state_shape
from symreg.checking.scope import Scope
from symreg.checking.shapes.misfits import misfits
from symreg.errors import SymregError
from symreg.model.specification import Model, as_model
from symreg.notation.syntax import Node

Paths = str | PathLike[str] | Iterable[str | PathLike[str]]
Item = RelationChain | SectionTitle | Comment | Missing | StatedShape
_LAYOUT = re.compile(r"(\\begin\{\w*matrix\}[^\0]*?\\end)|\\\\|&")  # which a matrix keeps
_EXPLANATIONS = 6  # the most definitions that one "where" can bring


def check(
    paths: Paths, *, preamble: Paths = (), model: Model | str | None = None, strict: bool = False
) -> Report:
    """Check files and folders. `preamble` files hold macros, and `model` is the one to start in.

    With `strict`, each line is taken as it is written.
    """
    start = None if model is None else as_model(model)
    files = list(dict.fromkeys(documents(_listed(paths))))
    if not files:
        raise SymregError("name a file or a folder to check")
    scanned = {file: _scan(file, _listed(preamble)) for file in files}
    # A file that another one takes in is checked there, where its macros and its model are known.
    inputs = {part for file, (_, parts) in scanned.items() for part in parts - {file.resolve()}}
    roots = [events for file, (events, _) in scanned.items() if file.resolve() not in inputs]
    checked = (_statements(events, Scope(start, strict)) for events in roots)
    return Report(tuple(each for statements in checked for each in statements))


def _listed(paths: Paths) -> list[Path]:
    try:
        return [Path(paths)] if isinstance(paths, str | PathLike) else list(map(Path, paths))
    except TypeError:
        raise SymregError(
            "check takes the path of a file or a folder, or a list of paths"
        ) from None


def _scan(file: Path, preambles: Sequence[Path]) -> tuple[list[Event], set[Path]]:
    scanner = Scanner()
    declared = [
        event for path in preambles for event in scanner.scan(path) if isinstance(event, Comment)
    ]
    scanner.seen.clear()
    return [*declared, *scanner.scan(file)], scanner.seen


def _items(events: Iterable[Event]) -> Iterator[Item]:
    unfinished = None
    for event in events:
        if isinstance(event, MathSpan):
            found, unfinished = chains(event, unfinished)
            yield from found
        else:
            yield event


def _with_shapes(items: Sequence[Item]) -> Iterator[Item]:
    """With each stated shape, and without the chains that say nothing else."""
    neighbours = [None, *(x if isinstance(x, RelationChain) else None for x in items), None]
    for place, item in enumerate(items):
        if isinstance(item, RelationChain):
            yield from stated_shapes(neighbours[place : place + 3])
        if not isinstance(item, RelationChain) or item.says_something or item.is_expression:
            yield item


def _statements(events: Iterable[Event], scope: Scope) -> Iterator[Statement]:
    # A later formula may add to a chain, so all are gathered before any is looked at.
    items = list(_items(events))
    found = [each for each in items if isinstance(each, RelationChain)]
    mark_other_primes([side for x in found if x.sides[1:] or x.is_expression for side in x.sides])
    trees = (side.tree for x in found for side in x.sides if isinstance(side.tree, Node))
    names = (name for tree in trees for name in written(tree))
    scope.glossary.hatted = frozenset(name.base for name in names if name.accent == "hat")
    items = list(_with_shapes(items))
    scope.misfits = misfits(items)
    skipped = {
        (item.page, line) for item in items if isinstance(item, Comment) for line in item.skips
    }
    judged: dict[RelationChain, list[Finding]] = {}
    for place, item in enumerate(items):
        match item:
            case SectionTitle(text):
                scope.next_section(text)
            case Comment():
                obey(item, scope)
            case StatedShape():
                state_shape(item, scope)
            case Missing(page, start, name):
                finding = Finding(
                    "missing-input", "this input cannot be found, so it is not checked"
                )
                yield _statement(page, start, name, finding)
            case RelationChain() if scope.is_off:
                yield from _report(item, [_SKIPPED] * len(item.sides[1:]), set())
            case RelationChain() if item.is_expression:
                (side,) = item.sides
                is_hidden = _is_hidden(side, side.offset(), skipped)
                if not is_hidden and (fault := of_expression(item, scope)):
                    yield _statement(side.formula.page, side.offset(), side.text, fault)
            case RelationChain():
                following = items[place + 1 : place + 1 + _EXPLANATIONS]
                for chain in (*explanations(item, following), item):
                    if chain not in judged:
                        scope.next_chain(chain.formula)
                        judged[chain] = list(judge(chain, scope))
                yield from _report(item, judged.pop(item), skipped)


_SKIPPED = Finding("comment", "a comment says to skip it")


def _report(
    chain: RelationChain, findings: list[Finding], skipped: set[tuple[Page, int]]
) -> Iterator[Statement]:
    for (left, right), finding in zip(pairwise(chain.sides), findings, strict=True):
        page = right.formula.page
        offset = right.offset() if finding.offset is None else finding.offset
        hidden = _is_hidden(right, offset, skipped)
        yield _statement(
            page, offset, _source(left, right, offset), _SKIPPED if hidden else finding
        )


def _is_hidden(side: Side, offset: int, skipped: set[tuple[Page, int]]) -> bool:
    page = side.formula.page
    return any((page, page.line(x)) in skipped for x in (offset, side.offset(), side.formula.start))


def _source(left: Side, right: Side, offset: int) -> str:
    """The link as typed, less a left side that has a row of its own and is not at fault."""
    page = right.formula.page
    lexemes = [*filter(None, [right.relation]), *right.lexemes]
    start, end = min(each.start for each in lexemes), max(each.end for each in lexemes)
    if left.lexemes and left.formula.page is page:
        beside = (
            page.line(left.lexemes[-1].start) == page.line(start) and left.formula is right.formula
        )
        if beside or offset < start or left.relation is None:
            start = min(each.start for each in left.lexemes)
    return " ".join(_LAYOUT.sub(lambda found: found[1] or " ", page.text[start:end]).split())


def _statement(page: Page, offset: int, source: str, finding: Finding) -> Statement:
    code, message, _, counterexample, remedy = finding
    place = (str(page.path), page.cell, page.line(offset))
    return Statement(*place, source, finding.status, message, counterexample, remedy, code)
