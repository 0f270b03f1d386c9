"""All the moves that one part of a line allows."""

from collections.abc import Iterator
from functools import cache
from itertools import islice, product

from symreg.derivations.planner import atoms, moments, sums
from symreg.derivations.planner.exercise import Exercise
from symreg.derivations.planner.facts import Facts, is_definition
from symreg.derivations.planner.moves import LINE, Move, at_once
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
            words = "a mean is linear" if atoms.is_mean(atom) else "a centred sum is bilinear"
            yield Move(atom, new, words)
        is_asked = exercise.is_asked(atom)
        if isinstance(atom, t.Limit) and not moments.is_of_one_statistic(atom):
            return
        if isinstance(atom, t.Moment) and not is_asked and not moments.is_reduced(atom, exercise):
            return
        parts = dict.fromkeys(part for each in inner for part in atoms.subterms(each))
        options = {
            part: [
                m for m in self._for_part(part, atom) if is_asked or not self._is_detour(m, atom)
            ]
            for part in parts
            if self._matters(part, atom)
        }
        groups: list[tuple[Move, ...]] = [(move,) for each in options.values() for move in each]
        if len(set(inner)) == 2:  # as in S_vw or Cov(ȳ, β̂₁)
            routine = (filter(_is_routine, options.get(each, ())) for each in inner)
            pairs = [
                (a, b)
                for a, b in product(*routine)
                if a.rank == b.rank
                or _is_plain(a)
                or _is_plain(b)
                or not (self._has_errors(a) or self._has_errors(b))
            ]
            if t.UNIT not in inner[0].free:  # both are needed, and the order is no choice
                groups = [each for each in groups if not any(each[0] in pair for pair in pairs)]
            groups += pairs
        for group in groups:
            if not is_statistic:
                new = atoms.with_operands(atom, lambda each: exercise.after(each, *group))  # noqa: B023
                yield at_once(atom, new, group)
            elif move := sums.put_into(atom, group, exercise):  # type: ignore[arg-type]
                yield move

    def _has_errors(self, move: Move) -> bool:
        return not set(self.exercise.fit.coefficients).isdisjoint(t.walk(move.new))

    def _is_own_definition(self, move: Move) -> bool:
        """Whether it only opens names that the exercise has defined."""
        own = {h.left.name for h in self.exercise.given if is_definition(h)}  # type: ignore[attr-defined]
        names = {getattr(fact.left, "name", None) for fact in move.facts}
        return move.kind == "definition" and names <= own

    def _is_detour(self, move: Move, atom: t.Term) -> bool:
        """Such a move can begin a calculation. Later on it only leads round in circles."""
        brings_error = isinstance(atom, t.Sum) and move.old.height == 0 and move.new.height > 0
        is_stated = move.kind == "given" and self.exercise.is_determined(move.old)
        return move.kind != "definition" and not is_stated and (brings_error or _is_uphill(move))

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
        elif isinstance(atom, t.Moment):
            yield from (move for move in self._inside(part) if self._is_own_definition(move))
            names = (m.new for m in sums.centring(part, self.exercise) if m.kind == "definition")
            yield from (sums.shortcut(part, name, self.exercise) for name in names)  # type: ignore[arg-type]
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


def _is_routine(move: Move) -> bool:
    """Whether it replaces a variable by what it is made of, or a statistic by a sum."""
    if t.UNIT in move.old.free:
        return bool(move.facts) and not move.rank and not _is_uphill(move)
    totals = (a for a in atoms.atoms(move.new) if isinstance(a, t.Sum) or atoms.is_centred_sum(a))
    return bool(move.facts) and any(totals)


def _is_plain(move: Move) -> bool:
    return not move.rank and any(isinstance(atom, t.Sum) for atom in atoms.atoms(move.new))


def _is_uphill(move: Move) -> bool:
    """Whether it brings in a residual or a fitted value for what is simpler, as in y = ŷ + e."""
    old = max(atom.height for atom in atoms.atoms(move.old))
    return any(atom.free and atom.height > max(old, 1) for atom in atoms.atoms(move.new))


def _definition(term: t.Term, exercise: Exercise) -> Iterator[Move]:
    """An error is opened only to be differentiated. Elsewhere the model puts it in."""
    is_differentiated = any(
        isinstance(part, t.Derivative) for part in atoms.visible(*exercise.terms)
    )
    match term:
        case t.KroneckerDelta(a, b) | t.Named(value=t.KroneckerDelta(a, b)):
            if not atoms.atoms(gap := exercise.simplified(a - b)):
                value: t.Term = t.ONE if gap == t.ZERO else t.ZERO
                yield Move(term, value, "", (t.Relation(term, "=", value),), "fact")
        case t.Named(value=value) if is_differentiated or not exercise.observation(term):
            if isinstance(value, t.Call) and isinstance(value.operand, t.Named):  # not s = √s²
                value = value.map(lambda square: square.value)  # type: ignore[attr-defined]
            if isinstance(value, t.Named) and t.UNIT in value.free:  # x̂[x ~ z] is no subscript
                value = atoms.unfolded(value)
            if term.name == t.Name("F") and {*atoms.atoms(value)}.isdisjoint(
                atoms.visible(*exercise.terms)
            ):
                value = atoms.rewritten(
                    value, lambda p: atoms.tidied(p.value) if isinstance(p, t.Named) else None
                )
            value = atoms.tidied(value)
            yield Move(term, value, "", (t.Relation(term, "=", value),), "definition")
        case t.Call("ln", t.Product(index, body, lower, upper, skip)):
            new = t.Sum(index, t.Call("ln", body), lower, upper, skip)
            yield Move(term, new, "the logarithm of a product is a sum")
