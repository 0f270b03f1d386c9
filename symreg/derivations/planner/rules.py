"""All the moves that one part of a line allows."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import islice

from symreg.derivations.planner import atoms, moments, sums
from symreg.derivations.planner.exercise import Exercise
from symreg.derivations.planner.facts import Facts
from symreg.derivations.planner.moves import LINE, WITH_LINEARITY, Move
from symreg.kernel import terms as t
from symreg.model import statistics

MAX_SIZE = 4 * LINE  # of what a move may bring in


class Rules:
    def __init__(self, exercise: Exercise) -> None:
        self.exercise, self._facts = exercise, Facts(exercise)
        self.moves, self._substitutions = cache(self._moves), cache(self._plain)

    def _moves(self, term: t.Term) -> list[Move]:
        """One for each result that differs from the term by more than algebra."""
        key, found = self.exercise.key, dict[tuple[str, int], Move]()
        if isinstance(term, atoms.OPERATORS):
            self.exercise.work += atoms.size(term) ** 2 / 8  # multiplying out grows as a square
        for move in (*self._substitutions(term), *self._by_rule(term), *self._inside(term)):
            if key(move.new) != key(term) and atoms.size(move.new) <= MAX_SIZE:
                found.setdefault((key(move.new), move.rank), move)
            self.exercise.work += 1 + atoms.size(move.new) // 4
        return list(found.values())

    def _plain(self, term: t.Term) -> list[Move]:
        return [*self._facts.about(term), *_definition(term, self.exercise)]

    def _by_rule(self, term: t.Term) -> Iterator[Move]:
        for rule in moments.RULES.get(type(term), sums.RULES):
            yield from rule(term, self.exercise)  # type: ignore[operator]

    def _inside(self, atom: t.Term) -> Iterator[Move]:
        """Substitutions in a summand, in the operands of a moment, or in the variables of S."""
        exercise = self.exercise
        if isinstance(atom, atoms.ARITHMETIC):
            return
        is_statistic = bool(atoms.variables(atom))
        inner = atoms.variables(atom) or atoms.operands(atom)
        if is_statistic and (new := sums.of_variables(atom, list(inner), exercise)):  # type: ignore[arg-type]
            yield Move(atom, new, "linearity")
        is_asked = exercise.is_asked(atom)
        if isinstance(atom, t.Limit) and not moments.is_of_one_statistic(atom):
            return
        if isinstance(atom, t.Moment) and not is_asked and not moments.is_reduced(atom, exercise):
            return
        for part in dict.fromkeys(part for each in inner for part in atoms.subterms(each)):
            if not self._matters(part, atom):
                continue
            for move in self._for_part(part, atom):
                if is_statistic:
                    args = [exercise.after(arg, move) for arg in inner]
                    new = sums.of_variables(atom, args, exercise)  # type: ignore[arg-type]
                    move = _for_any_observation(move)
                else:
                    new = atoms.with_operands(atom, lambda each: exercise.after(each, move))  # noqa: B023
                if new is not None and (is_asked or not self._is_detour(move, atom)):
                    yield replace(move, old=atom, new=new)

    def _is_detour(self, move: Move, atom: t.Term) -> bool:
        """Such a move can begin a calculation. Later on it only leads round in circles."""
        brings_error = isinstance(atom, t.Sum) and move.old.height == 0 and move.new.height > 0
        return move.kind != "definition" and (brings_error or _is_uphill(move))

    def _matters(self, part: t.Term, atom: t.Term) -> bool:
        """A constant is taken out before it is rewritten."""
        match atom:
            case t.Fold(index):
                return index in part.free
            case t.Moment():
                return moments.expander(atom, self.exercise).varies(part)
            case t.Named():
                return t.UNIT in part.free
        return True

    def _for_part(self, part: t.Term, atom: t.Term) -> Iterator[Move]:
        if isinstance(part, atoms.OPEN):  # `Lemmas` works these out
            return
        if isinstance(atom, t.Limit):
            is_average = all(
                isinstance(each, t.Element) or self.exercise.observation(each)
                for each in atoms.variables(part)
            )
            if not (atoms.variables(part) and is_average):  # the law of large numbers takes that
                yield from self.moves(part)
        elif not isinstance(part, t.Sum):
            yield from self._substitutions(part)
        elif isinstance(atom, t.Derivative):
            yield from (move for move in self._inside(part) if move.kind == "definition")
        elif isinstance(atom, t.Sum):
            yield from islice(sums.linearity(part, self.exercise), 1)
        if isinstance(atom, t.Moment) and atoms.is_centred_sum(part):
            yield from sums.uncentring(part, self.exercise)
        match atom, part:
            case t.Sum(index), t.Add((t.Element(name, at) as value, other)) if (
                at == index and not other.free
            ):
                mean = statistics.mean(t.Element(name, t.UNIT), self.exercise.fit.weight)
                if other != -mean:
                    yield Move(
                        part, t.Add((value - mean, mean + other)), "add and subtract the mean"
                    )


def _is_uphill(move: Move) -> bool:
    """Whether it brings in a residual or a fitted value for what is simpler, as in y = ŷ + e."""
    old = max(atom.height for atom in atoms.atoms(move.old))
    return any(atom.free and atom.height > max(old, 1) for atom in atoms.atoms(move.new))


def _definition(term: t.Term, exercise: Exercise) -> Iterator[Move]:
    match term:
        case t.KroneckerDelta(a, b) | t.Named(value=t.KroneckerDelta(a, b)):
            if not atoms.atoms(gap := exercise.simplified(a - b)):
                value: t.Term = t.ONE if gap == t.ZERO else t.ZERO
                yield Move(term, value, "", (t.Relation(term, "=", value),), "fact")
        case t.Named(value=value):
            value = atoms.tidied(value)
            yield Move(term, value, "", (t.Relation(term, "=", value),), "definition")
        case t.Call("ln", t.Product(index, body, lower, upper, skip)):
            new = t.Sum(index, t.Call("ln", body), lower, upper, skip)
            yield Move(term, new, "the logarithm of a product is a sum")


def _for_any_observation(move: Move) -> Move:
    """What is put into S or a mean is multiplied out at once, so the reason must say so."""
    facts = tuple(fact.map(lambda side: side[t.Index("i")]) for fact in move.facts)
    return replace(move, facts=facts, kind="fact", words=WITH_LINEARITY)
