"""Formulas as LaTeX mathematics, which TeX, Markdown and HTML all start from, and their widths."""

import unicodedata
from functools import lru_cache

from symreg.kernel.terms import (
    UNIT,
    Add,
    Call,
    Derivative,
    Div,
    Element,
    Fold,
    Moment,
    Mul,
    Name,
    Named,
    Neg,
    Pow,
    Relation,
    Symbol,
    Term,
)
from symreg.notation.characters import escape_name
from symreg.notation.latex import latex
from symreg.notation.printer import runs_on
from symreg.notation.unicode import unicode
from symreg.report.blocks import Annotated, Glyph, Math
from symreg.report.layout import Layout

# In ems, a little above what Computer Modern takes.
_OPERATOR, _BRACKETS, _TALL_BRACKETS, _SUM_SIGN, _GAP = 1.25, 0.8, 1.7, 1.7, 0.1
_SCRIPT_SCALE = 0.75


def formula(math: Math) -> str:
    return " ".join(part.latex if isinstance(part, Glyph) else latex(part) for part in math.parts)


def annotated_lines(block: Annotated, layout: Layout) -> list[tuple[str, str]]:
    """The left and the right of each line."""

    def piece(sign: Glyph, term: Term, note: str) -> str:
        return rf"{sign.latex} \underset{{\mathrm{{{escape_name(note)}}}}}{{{latex(term)}}}"

    first, *rest = (" ".join(piece(*part) for part in line) for line in layout.annotated(block))
    return [(latex(block.left), first), *(("", rf"\quad {line}") for line in rest)]


@lru_cache(maxsize=4096)
def width(part: Term | Relation | Glyph) -> float:
    """An estimate of the typeset width, in ems."""
    label = getattr(part, "label", "")  # of another regression, as in R²[x ~ z]
    return _unlabelled_width(part) + (letters_width(label) + _BRACKETS if label else 0)


def _unlabelled_width(part: Term | Relation | Glyph) -> float:
    match part:
        case Glyph(text):
            return _OPERATOR if len(text.strip()) == 1 else letters_width(text)
        case Add(terms):
            unsigned = (term.operand if isinstance(term, Neg) else term for term in terms[1:])
            return _operand(terms[0]) + sum(_OPERATOR + _operand(term) for term in unsigned)
        case Neg(operand):
            return 0.8 + _operand(operand)
        case Mul(factors):
            fences = sum(map(runs_on, factors)) * any(map(runs_on, factors[:-1]))
            return sum(_operand(factor) + _GAP for factor in factors) + fences * _TALL_BRACKETS
        case Div(numerator, denominator):
            return max(width(numerator), width(denominator)) + 0.3
        case Pow(base, exponent):
            bare = not base.children or (isinstance(base, Named) and not base.name.sup)
            return width(base) + (0 if bare else _brackets(base)) + _SCRIPT_SCALE * width(exponent)
        case Call(function, operand):
            name = 0 if function == "sqrt" else 0.5 * len(function)
            return width(operand) + _brackets(operand) + name
        case Fold():
            return _SUM_SIGN + _operand(part.body)
        case Derivative(body, variable):
            return 1.2 + width(variable) + _operand(body)
        case Moment(kind, operands):
            return letters_width(kind) + sum(width(term) + _brackets(term) for term in operands)
        case Named(name, _, (operand,), "bar"):
            return width(operand) + _SCRIPT_SCALE * letters_width(name.sub)
        case Named(name, _, args, "call"):
            return letters_width(name.base) + _BRACKETS + sum(map(width, args))
        case Named(name, _, args):
            return _name_width(name, args)
        case Element(name, position):
            return _name_width(name, (position,))
        case Symbol(name):
            return _name_width(name, ())
    return letters_width(unicode(part))


def _name_width(name: Name, subscripts: tuple[Term, ...]) -> float:
    shown = [term for term in subscripts if term != UNIT]
    below = letters_width(name.sub) + sum(map(width, shown))
    return letters_width(name.base) + _SCRIPT_SCALE * max(below, letters_width(name.sup))


def letters_width(text: str) -> float:
    def letter(character: str) -> float:
        if unicodedata.combining(character):
            return 0
        if character in " .,()":
            return 0.4
        if unicodedata.east_asian_width(character) == "W":
            return 4.5  # pdflatex spells it out, as (U+4E2D)
        return 0.8 if character.isupper() or character in "mw%&" else 0.53

    return sum(map(letter, text))


def _operand(term: Term) -> float:
    return width(term) + (_brackets(term) if isinstance(term, Add) else 0)


def _brackets(term: Term) -> float:
    return _TALL_BRACKETS if _is_tall(term) else _BRACKETS


def _is_tall(term: Term) -> bool:
    if isinstance(term, Named):
        return False
    return isinstance(term, Div | Fold | Derivative) or any(map(_is_tall, term.children))


PAGE = Layout(38, width)  # the text of our own pages is 41 ems wide
FRAGMENT = Layout(32, width)  # and that of LaTeX's plain article 33 to 34
