"""From moves to the lines of a calculation: what is done at once, and what is done beforehand."""

from collections.abc import Iterable, Iterator, Sequence

from symreg.derivations.planner import atoms, moments
from symreg.derivations.planner.exercise import Exercise
from symreg.derivations.planner.fingerprints import Fingerprints
from symreg.derivations.planner.moves import LINE, Move, Route, at_once, without_spare
from symreg.derivations.planner.plans import Calculation, Line
from symreg.kernel import terms as t
from symreg.notation.unicode import unicode
from symreg.report.blocks import Equations, Text, listed

MAX_AT_ONCE = 6  # different substitutions in one line
MAX_CONTEXT = 5  # symbols that may be copied from line to line while one atom is worked out
MAX_QUOTED = 24  # symbols in the facts that a reason spells out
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
        group = _lemmas(exercise, term, ready, pending, context)
        shown = {exercise.key(lemma.old) for lemma in group}
        rest = [move for move in ready if exercise.key(move.old) not in shown]
        group += _together([move for move in rest if move.facts] if group else rest)
        group += _other_limits(exercise, term, group)
        images = {exercise.key(move.old): move.new for move in group}
        for move in (move for move in ready if exercise.key(move.old) in images):
            pending.remove(move)
        step = at_once(term, exercise.replaced(term, images), group)
        if done and done[-1].kind != "algebra" and _continues(done[-1], step):
            step = at_once(done[-1].old, step.new, [done.pop(), step])
        done.append(step)
        term = step.new
        plain, bare = (exercise.algebra.collected(term, inside) for inside in (True, False))
        if pending and atoms.size(plain) < atoms.size(bare) - 2:  # inside a sum or a moment
            done.append(Move(term, term := plain, "cancel terms"))
        is_atomwise = not any(isinstance(move.old, atoms.ARITHMETIC) for move in pending)
        goes_on = is_atomwise and _from_first_that_applies(exercise, term, pending)
        if goes_on and (shorter := _shortened(exercise, term, pending)):
            done.append(Move(term, term := shorter, ALGEBRA, kind="algebra"))
    return done


def _shortened(exercise: Exercise, term: t.Term, pending: Sequence[Move]) -> t.Term | None:
    """What cancels is not carried on, nor put in twice. Only a long line is worth refactoring."""
    size, plain = atoms.size(term), exercise.algebra.collected(term, inside=False)
    keys = {exercise.key(move.old) for move in pending}
    if _count(keys, plain, exercise) < _count(keys, term, exercise) or (
        len(keys) > 1 and atoms.size(plain) < size - 1
    ):
        return plain
    shorter = exercise.simplified(term)
    return shorter if size > LINE / 2 and atoms.size(shorter) <= size * 2 / 3 else None


def _count(keys: set[str], term: t.Term, exercise: Exercise) -> int:
    if isinstance(term, atoms.ARITHMETIC):
        return sum(_count(keys, child, exercise) for child in term.children)
    return int(exercise.key(term) in keys)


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


def _other_limits(exercise: Exercise, term: t.Term, group: Sequence[Move]) -> list[Move]:
    """Each average must be seen to have a limit, even beside a factor that tends to 0."""
    if not any(map(_is_average, group)):
        return []
    limits = (a for a in atoms.atoms(term) if isinstance(a, t.Limit) and not exercise.is_asked(a))
    return [move for limit in limits for move in moments.large_numbers(limit, exercise)]


def _is_average(move: Move) -> bool:
    return move.kind == "rule" and isinstance(move.old, t.Limit) and isinstance(move.new, t.Moment)


def _lemmas(
    exercise: Exercise, term: t.Term, ready: Sequence[Move], pending: Sequence[Move], context: int
) -> list[Move]:
    """Work out an atom on its own if that takes several lines, and much would be copied along.

    Once one is, so are those beside it.
    """
    found, is_worth = list[list[Move]](), False
    defined = {hypothesis.left for hypothesis in exercise.given}
    for move in ready:
        beside = max(atoms.size(term), context) - atoms.size(move.old)
        is_alone = beside <= MAX_CONTEXT - 2 and all(each.old == move.old for each in ready)
        if (
            is_alone
            or _is_average(move)
            or isinstance(move.old, atoms.ARITHMETIC)
            or move.old == term
        ):
            continue
        later = (m for m in pending if m is not move)
        own = [move, *(m for m in later if isinstance(m.old, atoms.OPERATORS) or m.old in defined)]
        is_long = atoms.size(move.new) > MAX_CONTEXT
        has_operators = any(
            isinstance(p, atoms.OPERATORS) for p in (move.old, *atoms.atoms(move.new))
        )
        lines = steps(exercise, move.old, tuple(own)) if has_operators or is_long else []
        if has_operators and len(lines) >= 3:
            found.append(lines)
            is_worth = is_worth or len(lines) >= (3 if beside > MAX_CONTEXT else 4)
        elif not has_operators and lines and atoms.size(lines[-1].new) < atoms.size(move.new):
            found.append(lines)  # a hypothesis cuts a long formula down
            is_worth = True
    return [as_one(exercise, lines) for lines in found] if is_worth else []


def as_one(exercise: Exercise, moves: Sequence[Move]) -> Move:
    """Successive moves of one term. If there are several, they are shown beforehand as a lemma."""
    if len(moves) == 1:
        return moves[0]
    *earlier, lemma = calculations(exercise, moves[0].old, moves, tidy=True)
    fact, rank = t.Relation(lemma.first, "=", lemma.last), max(move.rank for move in moves)
    return Move(lemma.first, lemma.last, "", (fact,), "lemma", rank, (*earlier, lemma))


def _continues(first: Move, second: Move) -> bool:
    """Whether two substitutions inside one atom, or two uses of a rule, can share a line."""
    if {(part.kind, part.words) for part in (*first.parts, *second.parts)} == {
        ("rule", first.words)
    }:
        return atoms.size(second.new) <= atoms.size(second.old)
    if not all(part.facts for part in (*first.parts, *second.parts)):
        return False
    if len({*first.facts, *second.facts}) > MAX_AT_ONCE:
        return False
    before = {
        part
        for atom in atoms.visible(first.old)
        for each in atoms.operands(atom)
        for part in atoms.subterms(each)
    }
    brought = set(atoms.visible(*(fact.right for fact in first.facts)))
    is_inside = not any(fact.left in atoms.subterms(first.old) for fact in first.facts)
    return is_inside and all(fact.left in before - brought for fact in second.facts)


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
    term, reason = atoms.unshadowed(move.old if backwards else move.new), _reason(move, backwards)
    return Line(term, reason, "algebra" if move.kind == "algebra" else "rule")


def ending_in(exercise: Exercise, first: t.Term, lines: list[Line], goal: t.Term) -> list[Line]:
    """With a last line of algebra, unless the goal is the last line but for the order of terms."""
    last = lines[-1].term if lines else first
    if lines and (lines[-1].kind == "algebra" or shape(last, exercise) == shape(goal, exercise)):
        return [*lines[:-1], lines[-1]._replace(term=goal)]
    if not exercise.agree(last, goal):
        return [*lines, Line(goal, "", "leap")]
    words: Text = ALGEBRA if atoms.size(goal) <= atoms.size(last) else "rearrange"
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


def _reason(step: Move, backwards: bool) -> Text:
    """Each rule by its name, and each fact spelt out unless the line shows it or it is long."""
    parts = step.parts or (step,)
    quoted = (part for part in parts if part.kind not in ("definition", "lemma"))
    facts = list(dict.fromkeys(fact for part in quoted for fact in part.facts))
    is_short = sum(atoms.size(fact.left - fact.right) for fact in facts) <= MAX_QUOTED
    inside = (
        atoms.operands(step.old)
        if isinstance(step.old, atoms.OPEN) and step.kind != "given"
        else ()
    )
    is_evident = len(facts) == 1 and facts[0].left in (step.old, *inside)
    groups: dict[tuple[str, Text], dict[t.Relation, None]] = {}
    for part in parts:
        words = part.backwards if backwards and part.backwards else part.words
        kind: str = "fact" if part.kind == "given" else part.kind
        groups.setdefault((kind, words), {}).update(dict.fromkeys(part.facts))
    phrases: list[Text] = []
    for (kind, words), own in groups.items():
        if kind == "lemma":
            phrases.append(("shown above", Equations(tuple(own))))
        elif kind == "definition":
            names = (f.left if isinstance(f.left, t.Named) else _name_in(f.right) for f in own)
            phrases.append(("definition of ", listed(dict.fromkeys(names))))
        elif own and (kind == "expanded" or not words or (is_short and not is_evident)):
            phrases.append((listed(own), (" (", words, ")") if words else ""))
        else:
            phrases.append(words)
    return in_turn(phrases)


def in_turn(phrases: Iterable[Text]) -> Text:
    return tuple(part for phrase in dict.fromkeys(phrases) for part in ("; ", phrase))[1:]


def _name_in(term: t.Term) -> t.Term:
    return next((atom for atom in atoms.atoms(term) if isinstance(atom, t.Named)), term)
