"""What a reader of the document knows so far: its models, its definitions and its premises."""

import dataclasses
import math
import re
from collections import deque

from symreg.checking.documents.scanning import Comment, MathSpan
from symreg.checking.equations import Equation
from symreg.checking.glossary import AT_ESTIMATES, Entry, Glossary
from symreg.checking.models import DocumentModel, Letter, scheme_of, usual_schemes
from symreg.checking.readings import Reading
from symreg.errors import SymregError
from symreg.kernel.terms import UNIT, Moment, Number, Relation, walk
from symreg.model.specification import Model
from symreg.names.definitions import head
from symreg.notation.syntax import parse

_TOPIC_REACH = 25  # formulas
_EARLIER_MODELS = 2
_HABIT = 5  # links
_USAGE = "write skip, off, on, model FORMULA, let NAME = EXPRESSION, or free LETTERS"


class Context:
    def __init__(self, model: Model | None) -> None:
        self.glossary = Glossary()
        self.heading = ""
        self.is_off = False
        self._topic_until = math.inf if model else -1
        self.has_strange_model = False  # whether this section has a model that symreg cannot follow
        self._letters: set[Letter] = set()  # the coefficients of every model so far
        self._schemes = [scheme_of(model)] if model else usual_schemes()
        self._may_go_back = model is None  # whether the text may have gone back to an earlier model
        self._declared = False
        self._formula: MathSpan | None = None
        self._slip: Relation | None = None  # the last false equation of that formula
        self._hatted_links: float = 0  # proved links with hats, until one does without them
        self.formulas = 0
        self._premises: deque[tuple[int, Relation]] = deque(maxlen=3)

    @property
    def scheme(self) -> DocumentModel:
        return self._schemes[0]

    def earlier(self, unread: bool) -> list[DocumentModel]:
        """The other models to try: any, for a link that cannot be read in the present one."""
        others = self._schemes[1:]
        return (
            others
            if unread
            else [
                each for each in others if self._may_go_back and each.stated == self.scheme.stated
            ]
        )

    @property
    def is_on_topic(self) -> bool:
        return self.formulas <= self._topic_until

    def keep_topic(self) -> None:
        """Note that the text is, at this point, about regression."""
        self._topic_until = max(self._topic_until, self.formulas + _TOPIC_REACH)

    @property
    def always_hats(self) -> bool:
        """Whether the author has, often and so far always, given the estimates their hats."""
        return self._hatted_links >= _HABIT

    def note_hats(self, proof: Reading, has_hats: bool) -> None:
        if proof.choices.get("coefficients") == AT_ESTIMATES:
            self._hatted_links = -math.inf
        self._hatted_links += has_hats

    def is_fresh(self, entry: Entry) -> bool:
        return self.formulas - entry.formula <= 1

    def suppose(self, premise: Relation) -> None:
        """Note an equation that does not always hold, and that the next few may rest on."""
        parts = list(walk(*premise.sides))
        if any(isinstance(part, Number) and part.value not in (0, 1, 2) for part in parts):
            return  # data, which never leaks into the algebra
        if any(isinstance(part, Moment) for part in parts):
            self.has_strange_model = True  # the errors are not those of any model of ours
        elif UNIT not in premise.free:
            self._premises.append((self.formulas, premise))

    def premises(self, reach: int) -> list[tuple[Relation, ...]]:
        """Those of the last few formulas: each alone, and all together."""
        recent = [each for at, each in self._premises if self.formulas - at <= reach]
        alone = [(each,) for each in recent]
        return list(dict.fromkeys([*alone, tuple(recent)])) if recent else []

    def next_chain(self, formula: MathSpan) -> None:
        if formula is not self._formula:
            self._formula, self._slip = formula, None
            self.formulas += 1

    def next_section(self, heading: str) -> None:
        self.heading = heading
        self.has_strange_model = False
        self._premises.clear()
        self._may_go_back = not self._declared
        self.glossary.end_section()

    def follows_slip(self, false: Reading) -> bool:
        """Whether a false equation is only the last one of this display, rearranged."""
        slip, self._slip = self._slip, false.claim
        return (
            slip is not None and false._replace(case=false.case._replace(given=(slip,))).is_proved
        )

    def knows(self, equation: Equation) -> bool:
        """Whether its letters already have their places."""
        known = {*self.scheme.letters, *self.glossary.trial}
        return self.scheme.stated and known.issuperset(equation.letters)

    def lacks(self, letter: Letter) -> bool:
        """Whether no model so far has this coefficient. Each is reported only once."""
        numbered = self.scheme.stated and self.scheme.letters[-1][1].isdecimal()
        if (
            not numbered
            or self.has_strange_model
            or letter in {*self._letters, *self.scheme.letters}
            or self.scheme.letters[0][0] != "β"
        ):
            return False
        self._letters.add(letter)
        return True

    def adopt(self, equation: Equation, in_passing: bool) -> str:
        """Follow a model equation, and say what was made of it."""
        self._letters.update(equation.letters)
        scheme = equation.scheme(self.scheme.model)
        if scheme is None:
            self.has_strange_model = True
            return "a model that symreg cannot follow"
        if equation.is_line:
            first = 1 - scheme.regression.intercept
            self.glossary.trial |= {letter: at for at, letter in enumerate(equation.letters, first)}
            self.keep_topic()
            if scheme.model == self.scheme.model:
                return "a line through the data"
            scheme = scheme_of(scheme.model)
        elif not scheme.error:
            scheme = dataclasses.replace(scheme, error=self.scheme.error)
        self._enter(scheme, in_passing)
        return f"the model {scheme.model.formula}"

    def _enter(self, scheme: DocumentModel, in_passing: bool) -> None:
        """The first model of a document is never forgotten."""
        stated = [each for each in self._schemes if each.stated and each != scheme]
        kept = dict.fromkeys([*stated[:_EARLIER_MODELS], *stated[-1:]])
        self._schemes = [scheme, *kept, *usual_schemes()]
        self._may_go_back, self._declared = in_passing, False
        self.has_strange_model = False
        self.keep_topic()

    def obey(self, comment: Comment) -> None:
        """Follow a comment."""
        word, _, rest = comment.text.partition(" ")
        try:
            match word:
                case "skip":
                    pass  # it is applied by line, when the findings are reported
                case "off" | "on":
                    self.is_off = word == "off"
                case "model":
                    self._enter(scheme_of(_model(rest)), in_passing=False)
                    self._declared = True
                case "let":
                    self._let(rest)
                case "free":
                    self.glossary.constants.update(part.text for part in parse(rest).walk())
                case _:
                    raise SymregError(f"this comment is not understood: {_USAGE}")
        except SymregError as error:
            raise SymregError(f"{comment.page.place(comment.start)}: {error}") from None

    def _let(self, source: str) -> None:
        parts = parse(source).each("chain")
        name = head(parts[0])
        if name is None or len(parts) != 3 or parts[1].text != "=":
            raise SymregError(r"write a definition as in: let c_i = x_i - \bar x")
        self.glossary.define(Entry(name, parts[2], math.inf))


def _model(text: str) -> Model:
    """y ~ x + z, errors=normal, weights=w"""
    formula, *options = re.split(r"[,\s]+(?=(?:errors|weights)\s*=)", text.strip())
    pairs = (option.replace(" ", "").partition("=") for option in options)
    return Model(formula, **{name: value for name, _, value in pairs})  # type: ignore[arg-type]
