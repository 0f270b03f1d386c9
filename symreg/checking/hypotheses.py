"""The lines of a document that later lines may rest on, and which of them bear on a link."""

from collections import deque
from collections.abc import Iterable
from typing import NamedTuple

from symreg.checking.links import Link, has_matrices, is_lone, is_word, written
from symreg.notation.identifiers import Identifier, spell
from symreg.notation.limits import INDICES

_USUAL = frozenset("xXyYβεueσnNkKpIιijtE∂")
_OF_DESIGN = frozenset("XxβbeHhPM")
_MAX_PREMISES = 12
_MAX_WRITTEN = 200  # equations, which is more than a chapter has
_REMEMBERED = 40  # formulas, after which the letters of a premise are likely to have a new use
_DERIVED = 20  # equations, or formulas, that a derivation reaches back
_CLOSE, _RECENT = 2, 6  # how many formulas a condition reaches, if the text uses it or not


class Subject(NamedTuple):
    """What an assumption is about, such as the "mean" of u or the "product" of x and u."""

    kind: str
    letters: frozenset[str]


RESPONSE = Subject("equation", frozenset("y"))
ENDOGENEITY = Subject("product", frozenset("xε"))
MEAN, VARIANCE, LAG = (Subject(kind, frozenset("ε")) for kind in ("mean", "square", "lag"))


class Hypothesis(NamedTuple):
    link: Link
    section: int
    formula: int
    is_asserted: bool = True  # by the text, and not only left unproved
    is_brief: bool = False  # as one after "if" is

    @property
    def lasts(self) -> bool:
        """A value, or a condition on the model's own quantities, is meant for a few formulas."""
        link = self.link
        is_value = is_lone(link.left) and letters(written(link.right)) <= {*"Iσ"}
        return bool(foreign(link.names)) and not is_value


def letters(names: Iterable[Identifier]) -> set[str]:
    return {"σᵢ" if x.base == "σ" and x.label in INDICES else x.base + x.tag for x in names}


def foreign(names: Iterable[Identifier]) -> set[str]:
    """The letters that no model has of its own."""
    return {letter for letter in letters(names) - _USUAL if not is_word(letter) or not letter[1:]}


class Hypotheses:
    """An assumption stands until another has its subject, and a premise for one section."""

    def __init__(self) -> None:
        self.assumptions: dict[Subject, Hypothesis] = {}
        self.departures: dict[Subject, Hypothesis] = {}  # from the usual assumptions on the errors
        self._premises: deque[Hypothesis] = deque(maxlen=_MAX_PREMISES)
        self.written: deque[Hypothesis] = deque(maxlen=_MAX_WRITTEN)  # the equations with no fault

    def withdraw(self, subject: Subject, is_conditional: bool = False) -> None:
        """A conditional mean also settles each covariance of its variable."""
        for stated in (self.assumptions, self.departures):
            stated.pop(subject, None)
            for other in list(stated) if is_conditional and subject.kind == "mean" else ():
                if other.kind == "product" and other.letters > subject.letters:
                    del stated[other]

    def suppose(self, premise: Hypothesis) -> None:
        left = spell(premise.link.left)
        for earlier in [each for each in self._premises if spell(each.link.left) == left]:
            self._premises.remove(earlier)
        self._premises.append(premise)

    def next_section(self) -> None:
        """A premise on the author's own letters may still be meant, but proves nothing."""
        kept = (each._replace(is_asserted=False) for each in self._premises if each.lasts)
        self._premises = deque(kept, maxlen=_MAX_PREMISES)

    def equations(self, formula: int) -> list[Link]:
        """The recent ones, which a line may be derived from."""
        latest = list(self.written)[-_DERIVED:]
        return [each.link for each in latest if formula - each.formula <= _DERIVED]

    def setup(self, link: Link, used: set[str], now: int, look_back: int = 0) -> tuple[Link, ...]:
        """One of an earlier section counts if the link has its letters, which it has `used`.

        One on the errors also counts for `look_back` sections.
        """
        found, response = [], self.assumptions.get(RESPONSE)
        if response and response.section == now:  # y has the letters of its equation
            used = used | letters(response.link.names)
        for subject, each in self.assumptions.items():
            is_named = not foreign(each.link.names).isdisjoint(used)
            reach = look_back if "ε" in subject.letters else 0
            is_current = is_named or now - each.section <= reach
            if is_current and _bears_on(link, used, subject, each.link):
                found.append(each.link)
        return tuple(found)

    def premises(self, link: Link, used: set[str], formula: int, invoked: bool) -> list[Hypothesis]:
        """Those for a link that has `used` these letters, and whose text may have `invoked` one."""
        stated = self.assumptions.items()
        bearing = (x for subject, x in stated if link.is_about_chance or subject.kind == "equation")
        known = used | foreign(name for each in bearing for name in each.link.names)
        found = []
        for each in self._premises:
            own, age = foreign(each.link.names), formula - each.formula
            restricts_model = each.is_asserted and not foreign(written(each.link.left))
            if own and not (restricts_model or (own & used and own <= known)):
                continue
            if own and "X" in letters(written(each.link.left)) and used.isdisjoint(_OF_DESIGN):
                continue  # X = QR says nothing of Q and R
            if each.lasts and age <= _REMEMBERED:
                found.append(each)
            elif age <= _RECENT or (each.is_asserted and not each.is_brief):
                is_in_force = each.is_asserted and invoked and age <= _CLOSE
                found.append(each._replace(is_asserted=is_in_force))
        return found


def _bears_on(link: Link, used: set[str], subject: Subject, stated: Link) -> bool:
    """Every needless hypothesis makes a counterexample harder to find."""
    own = foreign(stated.names)
    if stated.has_limit and not link.has_limit:
        return False
    if subject.kind == "kind":
        return not own or bool(own & used)
    if subject.kind == "equation":  # only that of y is in matrices
        is_readable = "y" in subject.letters or not has_matrices(link.tree)
        return is_readable and (link.is_about_chance or bool(own & used))
    variables = {letter[0].lower() for letter in subject.letters - {"ε", "y"}}
    missing = variables - {letter[0].lower() for letter in used}
    return link.is_about_chance and missing <= ({"x"} if "ε" in subject.letters else set())
