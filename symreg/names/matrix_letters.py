"""The letters of a claim about matrices: the model's, those that hypotheses define, free ones."""

from collections.abc import Callable, Collection, Sequence
from typing import Any, NamedTuple

from symreg.kernel import terms as t
from symreg.kernel.matrices import terms as m
from symreg.kernel.terms import ONE, N, Name, Named, Symbol, Term
from symreg.model import matrices as linear
from symreg.model.matrices import LinearModel
from symreg.model.process import SIGMA
from symreg.model.regression import regression
from symreg.names.matrix_claims import AmbiguousHypothesis
from symreg.names.matrix_population import has_limit
from symreg.names.matrix_sizes import SizeInference
from symreg.names.matrix_syntax import core
from symreg.names.quantities import root_of
from symreg.names.resolver import table
from symreg.names.vocabulary import resolver
from symreg.notation.characters import ACCENTS
from symreg.notation.identifiers import Identifier, identifier, spell, stem, written_names
from symreg.notation.syntax import Node

SCALAR_LETTERS = frozenset("αλρσ")
QUANTITIES = table(
    {
        "X": "design",
        "y Y": "response",
        "β": "coefficients",
        "β̂": "estimate",
        "ŷ Ŷ": "fitted",
        "e ê û ε̂": "residual",
        "ε u": "error",
        "ȳ Ȳ": "response_mean",
        "SST TSS": "ss_total",
        "SSE ESS": "ss_explained",
        "SSR RSS": "ss_residual",
        "MSE": "ms_explained",
        "MSR": "ms_residual",
        "s σ̂": "error_deviation",
    }
)
# These are the model's only when squared, so that R can be a matrix.
_SQUARES = table({"R": "r_squared", "R̄ R_adj": "adjusted_r_squared", "σ̃": "ml_variance"})
_SWAPPED = {"SSE": "SSR", "SSR": "SSE", "MSE": "MSR", "MSR": "MSE"}
_OF_COLUMNS = ("S", "s", "r")  # with a subscript, as in S_xy
_FREE_INDICES = frozenset("ijt")


class Usage(NamedTuple):
    """What the typing of all the formulas shows, before any is read."""

    names: frozenset[Name]
    vectors: frozenset[Name]  # those that are bold or transposed somewhere
    indices: frozenset[str]
    has_limit: bool

    @classmethod
    def of(cls, trees: Sequence[Node]) -> "Usage":
        nodes = [node for tree in trees for node in tree.walk()]
        names = [name for tree in trees for name in written_names(tree)]
        primed = (identifier(node.parts[0]) for node in nodes if node.kind == "transpose")
        marked = [*filter(None, primed), *(name for name in names if core(name.node).bold)]
        limits = (
            node.parts[1] for node in nodes if node.kind == "sub" and stem(node).kind == "fold"
        )
        bound = {spell(limit)[0] for limit in limits}
        return cls(
            frozenset(each for name in names for each in _letters_of(name)),
            frozenset(_letters_of(name)[-1] for name in marked),
            _FREE_INDICES | set(filter(str.isalpha, bound)),
            any(map(has_limit, trees)),
        )


def _letters_of(name: Identifier) -> list[Name]:
    """A run of letters may be a product, whose last factor has the marks."""
    return [*map(Name, name.base[:-1]), spelt(name)._replace(base=name.base[-1:])]


def spelt(name: Identifier) -> Name:
    accent: Any = name.accent
    return Name(name.base, accent, name.label, name.tag)


def _key(name: Name) -> str:
    return name.base + ACCENTS.get(name.accent, "")


def check_power_of_entry(name: Identifier) -> None:
    """Books write A⁻¹ⱼⱼ for an entry of the inverse, which is not the inverse of the entry."""
    if name.power and (name.power.text == "-" or name.node.kind == "sub"):
        raise name.node.error("is the power on the matrix or on its entry? Write [A^{-1}]_{jj}")


def is_reserved(name: Name) -> bool:
    """Whether an equation for this name says something of the data, and defines nothing."""
    if name.sub in ("1", "2"):
        return (
            QUANTITIES.get(_key(name)) in ("design", "coefficients", "estimate") or name.base == "k"
        )
    if name.sup or not {*name.sub} <= _FREE_INDICES:
        return False
    return _key(name) in {*QUANTITIES, "σ", "I", "ι", "n", "k"} or (
        name.base in "xh" and bool(name.sub)
    )


def is_observed(name: Name) -> bool:
    """Whether it is, but for its subscript, a vector of the model with n entries."""
    return QUANTITIES.get(_key(name)) in ("response", "fitted", "residual", "error")


class Definition(NamedTuple):
    """How to read the value of a name, which may be written with an index."""

    read: Callable[[], Term]
    position: t.Index | None


class Letters:
    """One attempt at a reading, in which the small letters `scalars` are no vectors.

    Unless it is `strict`, a letter takes any shape that conforms, however special.
    """

    def __init__(
        self, model: LinearModel, usage: Usage, scalars: Collection[Name], strict: bool = False
    ) -> None:
        self.model, self.usage, self._scalars, self.strict = model, usage, scalars, strict
        self.sizes = SizeInference((N, model.k, *model.widths))
        self.definitions: dict[Name, Definition] = {}
        self.defined: dict[Name, Named] = {}
        self.free: dict[Name, m.Matrix | Symbol] = {}  # declared, or shaped by their use
        self.guessed: list[m.Matrix] = []  # small letters that were taken for vectors
        self.marked: list[Term] = []  # undeclared ones that are capital, bold or transposed
        self._open: set[Name] = set()  # the definitions that are being read
        self.conditions: list[Term] = []  # after the bar of the moment that was read last
        self.has_scalar_names = False  # whether any is a statistic of named columns

    @property
    def words(self) -> Collection[str]:
        """The runs of letters that are one name."""
        return {*QUANTITIES, *self.model.column_names}

    def error_variance(self) -> Term:
        """The one that a standard error is worked out from."""
        return self.model.error_variance

    def is_taken(self, name: Name) -> bool:
        return name in self.definitions or name in self.free

    def size(self, node: Node) -> Term:
        """Such as n, q, 3 or k − 1."""
        node = node.parts[0] if node.kind == "group" else node
        match node.kind:
            case "number" if node.text.isdecimal() and int(node.text):
                return t.as_term(int(node.text))
            case "sum":
                return t.Add(tuple(map(self.size, node.parts)))
            case "signed":
                return -self.size(node.parts[0]) if node.text == "-" else self.size(node.parts[0])
        name = identifier(node)
        if name is None or name.power or len(name.base) > 1:
            raise node.error("a size is a letter, a whole number, or a sum of those")
        size = self._size_letter(spelt(name)) or self.free.setdefault(
            spelt(name), Symbol(spelt(name))
        )
        if isinstance(size, m.Matrix):
            raise node.error("this letter is a matrix elsewhere")
        return size

    def _size_letter(self, name: Name) -> Term | None:
        if name.accent or name.sup or self.is_taken(name):
            return None
        if name.base in ("k", "p", "K") and name.sub in ("1", "2"):
            return self.model.widths[int(name.sub) - 1]
        counts = {"n": N, "N": N, "k": self.model.k, "p": self.model.k, "K": self.model.k}
        is_matrix = name in self.usage.vectors
        return None if name.sub or is_matrix else counts.get(name.base)

    def positions(self, sub: Node) -> list[Term]:
        """The indices or numbers that a subscript lists, or none if it is a label."""
        label = spell(sub)
        parts = label.split(",") if "," in label else list(label)
        found = [
            t.as_term(int(part)) if part.isdecimal() else t.Index(part)
            for part in parts
            if part in self.usage.indices or (part.isdecimal() and int(part))
        ]
        return found if len(found) == len(parts) <= 2 else []

    def is_part(self, name: Identifier) -> bool:
        """Whether it is an entry such as Aᵢⱼ, or a coefficient or statistic of named columns."""
        if name.sub is None or name.tag:
            return False
        positions, columns = self.positions(name.sub), self.model.column_names
        if positions[1:] and any(isinstance(each, t.Index) for each in positions):
            return True
        is_coefficient = _key(spelt(name)) in ("β", "β̂") and name.label.isdecimal()
        is_statistic = name.base in _OF_COLUMNS and {*name.label} <= {*columns}
        return bool(columns) and (is_coefficient or is_statistic)

    def meaning(self, name: Identifier) -> Term:
        if found := self.look_up(name):
            return found
        plain = spelt(name)
        stem_name = plain._replace(sub="")
        is_numbered = plain.sub.isdecimal() and plain.sub != "0"
        is_new_row = name.base in ("x", "X") and not (is_numbered or name.accent)
        if len(name.base) > 1 or not name.base.isalpha():
            raise name.node.error(f"{name.base} is not a name in a claim about matrices")
        if plain == Name("α", "hat"):
            raise name.node.error("for the line α + βx, choose the coefficients alpha-beta")
        if (
            name.accent
            or stem_name in self.definitions
            or (_key(plain) in QUANTITIES and not is_new_row)
        ):
            raise name.node.error(
                "the linear model has no such quantity: define it in a hypothesis"
            )
        if name.is_bare and name.base in "ij":
            raise name.node.error(r"an index stands only in a subscript, and the ones are \iota")
        if name.base == "x" and is_numbered:
            raise name.node.error("is this a row of X or a column? Write x_i, or X_1 for columns")
        if name.base in ("S", "s", "r") and {*name.label} & {*"xy"}:
            raise name.node.error('this is a statistic of named columns, as in the model "y ~ x"')
        return self.letter(plain)

    def look_up(self, name: Identifier) -> Term | None:
        """What a name means, unless it is a free letter that has not been met."""
        plain = spelt(name)
        squared = name.power is not None and name.power.text == "2"
        key = _key(plain) + (f"_{plain.sub}{plain.sup}" if plain.sub or plain.sup else "")
        if squared and key in _SQUARES and not self._is_square_matrix(plain):
            return root_of(getattr(self.model, _SQUARES[key]))
        found = self._own(plain) or self._size_letter(plain) or self._of_columns(name)
        if found or name.tag:
            return found
        if name.sub is None:
            return self._standard(plain)
        return self._subscripted(name, name.sub)

    def _is_square_matrix(self, name: Name) -> bool:
        return self.is_taken(name) and self.sizes.same(*self.sizes.of(self._own(name) or ONE))

    def _own(self, name: Name) -> Term | None:
        """A name that the hypotheses define or declare, or that has been met."""
        definition = self.definitions.get(name)
        if definition is None or definition.position:
            return self.free.get(name)
        return self.definition(name)

    def definition(self, name: Name) -> Named:
        if name not in self.defined:
            if name in self._open:
                raise AmbiguousHypothesis("M and h follow H, so H cannot be defined from them")
            read, index = self.definitions[name]
            self._open.add(name)
            self.defined[name] = Named(name, read(), (index,) if index else ())
            self._open.remove(name)
        return self.defined[name]

    def letter(self, name: Name) -> m.Matrix | Symbol:
        """A capital is a matrix, and a small letter a vector unless it has to be a scalar."""
        if name not in self.free:
            unknown, is_vector = self.sizes.unknown, name in self.usage.vectors
            if name.base.isupper():
                self.free[name] = matrix = m.Matrix(name, self._side(name), self._side(name))
                self.marked.append(matrix)
            elif not is_vector and (name.base in SCALAR_LETTERS or name in self._scalars):
                self.free[name] = Symbol(name)
            else:
                self.free[name] = vector = m.Matrix(
                    name, self._side(name) if is_vector else unknown()
                )
                (self.marked if is_vector else self.guessed).append(vector)
        return self.free[name]

    def _side(self, letter: Name, default: Term | None = None) -> Term:
        """An unknown size of a letter, which can be 1 only as the k of a model with one column."""
        size = self.sizes.unknown(default)
        if self.strict and self.model.k != ONE:
            self.sizes.general[size] = letter
        return size

    def _standard(self, name: Name) -> Term | None:
        model, key = self.model, _key(name)
        if model.notation.sums == "SSR/SSE":
            key = _SWAPPED.get(key, key)
        if key in QUANTITIES:
            return getattr(model, QUANTITIES[key])
        match key:
            case "H" | "P":
                return Named(name, model.hat.value, gloss=model.hat.gloss)
            case "M" if hat := self._own(model.hat.name):
                return Named(name, linear.IDENTITY - hat, gloss="I − H")
            case "M":
                return model.residual_maker
            case "I":
                return m.Identity(self._side(name, N))
            case "ι":
                return linear.ONES
            case "σ" | "π":
                return SIGMA if key == "σ" else t.PI
            case "F" if name not in self.usage.vectors:
                return model.f
            case "Ω" if model.model.errors == "heteroskedastic":
                return model.covariance
        if name == Name("x", "bar"):
            return Named(name, linear.mean(model.design), gloss="means of the columns of X")
        return None

    def _of_columns(self, name: Identifier) -> Term | None:
        """With named regressors: a column, a coefficient by its number, or a statistic."""
        model, formula = self.model, self.model.model.parsed
        if formula.dot or name.tag:
            return None
        if name.base in _OF_COLUMNS and name.sub and not self.positions(name.sub):
            self.has_scalar_names = True
            return resolver(regression(model.model)).value(name._replace(power=None))
        if name.base == "β" and name.label.isdecimal():
            whole = self.look_up(name._replace(sub=None))
            number = int(name.label) + 1 if formula.intercept else int(name.label)
            if not 1 <= number <= len(formula.row(formula.regressors)):
                raise name.node.error(f"the model {model.model.formula} has no such coefficient")
            return whole and Named(spelt(name), m.Entry(whole, t.as_term(number)))
        if name.base not in formula.columns or name.sub or name.accent not in ("", "bar"):
            return None
        if (vector := model.column(name.base)) is None:
            raise name.node.error("this column is in the model only inside a function")
        return Named(spelt(name), linear.mean(vector), gloss="mean") if name.accent else vector

    def _subscripted(self, name: Identifier, sub: Node) -> Term | None:
        model, plain, positions = self.model, spelt(name), self.positions(sub)
        match _key(plain):
            case "I" if sub.text == "[" and (column := self.positions(sub.parts[0])):
                return m.UnitVector(self.sizes.unknown(N), column[0])
            case "I" | "ι":
                first, *second = [part for part in sub.each("product") if part.kind != "operator"]
                if [spell(first)] != (list(map(spell, second)) or [spell(first)]):
                    raise sub.error("write one size here, as in I_n")
                return (m.Identity if name.base == "I" else m.Ones)(self.size(first))
            case "P" | "H" | "M" if not any(isinstance(each, t.Index) for each in positions):
                return self._projection(plain, sub)
            case "h" if positions and (hat := self._own(model.hat.name)):
                ends = (positions[0], positions[-1])
                return Named(Name("h"), m.Entry(hat, *ends), ends, gloss="entry of H")
            case "h" if positions:
                return model.hat_entry(positions[0], positions[-1])
            case "σ" if positions and isinstance(positions[0], t.Index):
                if model.model.errors != "heteroskedastic":
                    raise name.node.error(
                        "only heteroskedastic errors have a σ for each observation"
                    )
                return linear.entry(model.deviations, positions[0])
        if plain.sub in ("1", "2") and (part := self._part(name)):
            return part
        is_indexed = any(isinstance(position, t.Index) for position in positions)
        is_entry = is_indexed or (positions and is_observed(plain))
        return self._entry(name, positions) if is_entry else None

    def _part(self, name: Identifier) -> Term | None:
        """X₁, and β̂₂ or the like of any defined vector of k coefficients."""
        model, whole_name = self.model, spelt(name)._replace(sub="")
        if whole_name == model.design.name:
            return model.design_part(int(name.label))
        if name.base == "β" or whole_name in self.definitions:
            whole: Any = self.look_up(name._replace(sub=None, power=None))
            if whole and all(map(self.sizes.same, self.sizes.of(whole), (model.k, ONE))):
                return model.part(whole, int(name.label))
        return None

    def _projection(self, name: Name, sub: Node) -> Term | None:
        """P_Z projects on the columns of Z, and M_Z is the rest. P₁ is for X₁, and M₀ centres."""
        model, inner = self.model, identifier(sub)
        if name.sub in ("1", "2"):
            columns: Term = model.design_part(int(name.sub))
        elif (name.base, name.sub) == ("M", "0"):
            columns = linear.ONES
        elif inner and len(inner.base) == 1 and not inner.power:
            columns = self.meaning(inner)
        else:
            raise sub.error("write P_Z or M_Z for one matrix Z, or define this in a hypothesis")
        value = linear.projection(columns)
        if name.base != "M":
            return Named(name, value, gloss="projection")
        return Named(name, m.Identity(self.sizes.of(columns).rows) - value, gloss="residual maker")

    def _entry(self, name: Identifier, positions: list[Term]) -> Term:
        """aᵢ of a vector a, and aᵢⱼ of a matrix A. Row i of Z, as a column, is zᵢ or Zᵢ."""
        plain = spelt(name)._replace(sub="")
        definition = self.definitions.get(plain)
        if definition and definition.position and len(positions) == 1:
            return t.substitute(self.definition(plain), {definition.position: positions[0]})
        capital = plain._replace(base=name.base.upper())
        is_column = name.base in self.model.column_names and spelt(name) not in self.usage.vectors
        is_small = is_column or self.is_taken(plain) or _key(plain) in QUANTITIES
        has_capital = capital.base == "X" or capital in self.usage.names or bool(positions[1:])
        of_matrix = name.base.isupper() or (has_capital and not is_small)
        if name.base.isupper() and positions[1:]:
            check_power_of_entry(name)
        base = capital.base if of_matrix else name.base
        whole = self.meaning(name._replace(base=base, sub=None, power=None))
        rows, columns = self.sizes.of(whole)
        if len(positions) == 1 and not self.sizes.same(columns, ONE):
            has_rows = any(each.sub == "i" for each in self.usage.names)
            if name.base.isupper() and name.label == "j" and not has_rows:
                raise name.node.error(
                    f"is this a row or a column? For a row, write {name.base}_i. "
                    "For columns, use the blocks X_1 and X_2"
                )
            return Named(
                plain,
                m.Transpose(whole) * m.UnitVector(rows, positions[0]),
                tuple(positions),
                gloss="row, as a column",
            )
        if isinstance(whole, Symbol):
            raise name.node.error(f"{name.base} is a scalar, which has no entries")
        return Named(plain, m.Entry(whole, *positions), tuple(positions))
