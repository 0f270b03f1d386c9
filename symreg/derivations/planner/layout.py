"""From moves to the lines of a calculation: what is done at once, and what is done beforehand."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from symreg.derivations.planner import atoms
from symreg.derivations.planner.exercise import Exercise
from symreg.derivations.planner.fingerprints import Fingerprints
from symreg.derivations.planner.moves import LINE, WITH_LINEARITY, Move, Route, without_spare
from symreg.derivations.planner.plans import Calculation, Line
from symreg.kernel import terms as t
from symreg.notation.unicode import unicode
from symreg.report.blocks import Equations, Text, listed

MAX_AT_ONCE = 4  # different substitutions in one line
MAX_CONTEXT = 5  # symbols that may be copied from line to line while one atom is worked out
MAX_QUOTED = 12  # symbols in the facts that a reason spells out
ALGEBRA = "simplify"


def steps(exercise: Exercise, term: t.Term, route: Route, context: int = 0) -> list[Move]:
    """The route as moves of the whole term, one for each line."""
    end = exercise.after(term, *route)
    # Of a move that is made twice, the later one can serve for both.
    pending = list(
        without_spare(route, lambda rest: exercise.after(term, *rest) == end, early=True)
    )
    done: list[Move] = []
    while pending := _from_first_that_applies(exercise, term, pending):
        ready = list(_ready(exercise, term, pending))
        group = _lemmas(exercise, term, ready, pending, context) or _together(ready)
        images = {exercise.key(move.old): move.new for move in group}
        for move in (move for move in ready if exercise.key(move.old) in images):
            pending.remove(move)
        step = _merged(term, exercise.replaced(term, images), group)
        if done and _continues(done[-1], step):
            step = _merged(done[-1].old, step.new, [done.pop(), step])
        done.append(step)
        term = step.new
        is_atomwise = not any(isinstance(move.old, atoms.ARITHMETIC) for move in pending)
        if is_atomwise and _from_first_that_applies(exercise, term, pending):
            shorter = exercise.simplified(term)
            if atoms.size(term) > LINE * 2 / 3 and atoms.size(shorter) <= atoms.size(term) * 2 / 3:
                done.append(Move(term, term := shorter, ALGEBRA, kind="algebra"))
    return done


def _from_first_that_applies(exercise: Exercise, term: t.Term, moves: list[Move]) -> list[Move]:
    return next((moves[k:] for k, move in enumerate(moves) if exercise.occurs(move.old, term)), [])


def _ready(exercise: Exercise, term: t.Term, pending: Sequence[Move]) -> Iterator[Move]:
    """The moves that apply now, and that no earlier move would give more to do or undo."""
    for place, move in enumerate(pending):
        sides = (side for each in pending[:place] for side in (each.old, each.new))
        overlaps = any(
            exercise.occurs(each.old, move.old) or exercise.occurs(each.old, move.new)
            for each in pending[:place]
        )
        if (
            exercise.occurs(move.old, term)
            and not overlaps
            and not any(exercise.occurs(move.old, side) for side in sides)
        ):
            yield move


def _together(ready: Sequence[Move]) -> list[Move]:
    """Rules come first, each wherever it applies, so that the substitutions fall together."""
    if rules := list(dict.fromkeys(move.words for move in ready if move.kind == "rule"))[:2]:
        return [move for move in ready if move.kind == "rule" and move.words in rules]
    inner = [move for move in ready if move.facts and move.facts[0].left != move.old]
    facts = list(dict.fromkeys(move.facts for move in inner or ready))[:MAX_AT_ONCE]
    return [move for move in inner or ready if move.facts in facts]


def _lemmas(
    exercise: Exercise, term: t.Term, ready: Sequence[Move], pending: Sequence[Move], context: int
) -> list[Move]:
    """Work out an atom on its own if that takes several lines, and much would be copied along."""
    found = []
    for move in ready:
        beside = max(atoms.size(term), context) - atoms.size(move.old)
        if beside <= MAX_CONTEXT - 2 or isinstance(move.old, atoms.ARITHMETIC) or move.old == term:
            continue
        own = [move, *(m for m in pending if m is not move and isinstance(m.old, atoms.OPERATORS))]
        if not any(
            isinstance(part, atoms.OPERATORS) for part in (move.old, *atoms.atoms(move.new))
        ):
            continue
        lines = steps(exercise, move.old, tuple(own))
        if len(lines) >= (3 if beside > MAX_CONTEXT else 4):
            *earlier, lemma = calculations(exercise, move.old, lines, tidy=True)
            fact = t.Relation(lemma.first, "=", lemma.last)
            rank = max(line.rank for line in lines)
            found.append(Move(move.old, lemma.last, "", (fact,), "lemma", rank, (*earlier, lemma)))
    return found


def _merged(old: t.Term, new: t.Term, group: Sequence[Move]) -> Move:
    parts = tuple(part for move in group for part in move.parts or [move])
    lemmas = tuple(lemma for move in group for lemma in move.lemmas)
    facts = tuple(fact for move in group for fact in move.facts)
    rank = max(move.rank for move in group)
    return replace(group[0], old=old, new=new, facts=facts, rank=rank, lemmas=lemmas, parts=parts)


def _continues(first: Move, second: Move) -> bool:
    """Whether two substitutions inside one atom could have been made at once."""
    if not (first.facts and second.facts) or len({*first.facts, *second.facts}) > MAX_AT_ONCE:
        return False
    before = {
        part
        for atom in atoms.visible(first.old)
        for each in atoms.operands(atom)
        for part in atoms.subterms(each)
    }
    brought = set(atoms.visible(*(fact.right for fact in first.facts)))
    return all(fact.left in before - brought for fact in second.facts) and all(
        part.facts and part.facts[0].left != part.old for part in first.parts
    )


def calculations(
    exercise: Exercise, first: t.Term, moves: Sequence[Move], tidy: bool = False
) -> list[Calculation]:
    """The lemmas, and then the chain itself. If `tidy`, that ends in its simplest form."""
    # The square of s and the name s² look the same, so a line between them would say nothing.
    lines = [line(move) for move in moves if unicode(move.old) != unicode(move.new)]
    last = lines[-1].term if lines else first
    if tidy and atoms.size(shorter := exercise.simplified(last)) < atoms.size(last):
        lines = ending_in(exercise, first, lines, shorter)
    return [*(lemma for move in moves for lemma in move.lemmas), Calculation(first, tuple(lines))]


def line(move: Move, backwards: bool = False) -> Line:
    kind = "algebra" if move.kind == "algebra" else "rule"
    return Line(atoms.unshadowed(move.old if backwards else move.new), _reason(move), kind)  # type: ignore[arg-type]


def ending_in(exercise: Exercise, first: t.Term, lines: list[Line], goal: t.Term) -> list[Line]:
    """With a last line of algebra, unless the goal is the last line but for the order of terms."""
    last = lines[-1].term if lines else first
    if lines and (lines[-1].kind == "algebra" or shape(last, exercise) == shape(goal, exercise)):
        return [*lines[:-1], lines[-1]._replace(term=goal)]
    words: Text = ALGEBRA if atoms.size(goal) < atoms.size(last) else "rearrange"
    if signs := _signs_used(exercise, last, goal):
        words = (words, ", as ", listed(t.Relation(atom, ">=", t.ZERO) for atom in signs))
    return [*lines, Line(goal, words, "algebra")]


def shape(term: t.Term, exercise: Exercise) -> list[list[tuple[str, int]]]:
    """The same for terms that differ only in the order of their summands and factors."""

    def factors(part: t.Term, side: int) -> Iterator[tuple[str, int]]:
        if isinstance(part, t.Neg):
            yield "−", 1
        if not isinstance(part, t.Neg | t.Mul | t.Div):
            yield from [] if part == t.ONE else [(f"{exercise.key(part)} {atoms.size(part)}", side)]
            return
        for place, child in enumerate(part.children):
            yield from factors(child, -side if isinstance(part, t.Div) and place else side)

    return sorted(sorted(factors(part, 1)) for part in atoms.summands(term))


def _signs_used(exercise: Exercise, first: t.Term, second: t.Term) -> list[t.Term]:
    """The atoms that must not be negative, for algebra with roots to hold."""
    if not any(isinstance(part, t.Call) for part in atoms.subterms(first - second)):
        return []

    def matters(atom: t.Term) -> bool:
        prints = Fingerprints(lambda other: other != atom and exercise.is_positive(other))
        return not prints.agree(first, second)

    positive = filter(exercise.is_positive, atoms.atoms(first, second))
    return [atom for atom in positive if atom != t.N and matters(atom)]


def _reason(step: Move) -> Text:
    """Each rule by its name, and each fact spelt out unless the line shows it or it is long."""
    parts = step.parts or (step,)
    facts = list(dict.fromkeys(fact for part in parts for fact in part.facts))
    is_short = sum(atoms.size(fact.left - fact.right) for fact in facts) <= MAX_QUOTED
    is_evident = len(facts) == 1 and facts[0].left in (step.old, *atoms.operands(step.old))
    groups: dict[tuple[str, Text], list[t.Relation]] = {}
    for part in parts:
        groups.setdefault((part.kind, part.words), []).extend(part.facts)
    if len(groups) > 2 and all(kind == "fact" and own for (kind, _), own in groups.items()):
        return (listed(facts), " (standard results)") if is_short else "standard results"
    phrases: list[Text] = []
    for (kind, words), own in groups.items():
        own = list(dict.fromkeys(own))
        if kind == "lemma":
            phrases.append(("shown above", Equations(tuple(own))))
        elif kind == "definition":
            names = (f.left if isinstance(f.left, t.Named) else _name_in(f.right) for f in own)
            phrases.append(("definition of ", listed(dict.fromkeys(names))))
        elif not own or (words and words != WITH_LINEARITY and is_evident):
            phrases.append(words)
        elif is_short or not words or words == WITH_LINEARITY:
            phrases.append((listed(own), (" (", words, ")") if words else ""))
        else:
            phrases.append(words)
    return (
        listed(dict.fromkeys(phrases), "; ")
        if len(phrases) < 3
        else tuple(p for each in phrases for p in ("; ", each))[1:]
    )


def _name_in(term: t.Term) -> t.Term:
    return next((atom for atom in atoms.atoms(term) if isinstance(atom, t.Named)), term)
