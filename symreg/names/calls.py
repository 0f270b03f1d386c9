"""Whether a name in front of a bracket is applied to it, as in s(β̂₁), or multiplies it."""

from typing import NoReturn

from symreg.names.resolver import Resolver
from symreg.notation.errors import NotationError
from symreg.notation.identifiers import Identifier, barred, identifier, spell, stem
from symreg.notation.reader import Application
from symreg.notation.syntax import Node

FUNCTION_LETTERS = frozenset("fghlmpqtφψμℓΦΓ")
ORDERS = ("o", "O")  # as in oₚ(1)
_RANDOM_LETTERS = frozenset("yYεueb")


def bracketed(following: Node | None) -> Node | None:
    """What is inside the brackets that follow a name, if any do."""
    group = stem(following) if following else None
    is_bracket = group and group.kind == "group" and group.text in ("(", "[", r"\{")
    return group.parts[0] if group and is_bracket else None


def is_random(node: Node) -> bool:
    """Whether it is written with the response, an error or an estimate."""
    if node.kind == "accent" and node.text == "hat":
        return True
    parts = node.parts[:1] if node.kind in ("sub", "sup") else node.parts
    return node.text in _RANDOM_LETTERS or any(map(is_random, parts))


def _lone(node: Node) -> Identifier | None:
    """The node as one name with no power, which a product would not put in brackets."""
    name = identifier(node) or barred(node)
    return name if name and not name.power else None


def never(name: Identifier, following: Node | None, names: Resolver) -> bool:
    """For a function that is written only as a sign."""
    return False


def has_brackets(name: Identifier, following: Node | None, names: Resolver) -> bool:
    return not (name.sub or name.tag) and following is not None and stem(following).kind == "group"


def is_called(name: Identifier, following: Node | None, names: Resolver) -> bool:
    """A function needs no brackets, as in ln x, unless a column has its name."""
    if names.is_variable(name.base):
        return has_brackets(name, following, names)
    return not (name.sub or name.tag)


def is_spread(name: Identifier, following: Node | None, names: Resolver) -> bool:
    """s(β̂₁) and σ²{ȳ}. s(y) is not one, as it may be the sample's standard deviation."""
    inside = bracketed(following)
    if inside is None or name.sub or name.tag or names.is_variable(name.base):
        return False
    arguments = [_lone(each) for each in inside.each("given")[0].each("list")]
    is_exact = (name.base, name.accent) == ("σ", "")
    return is_random(inside) and all(each and (is_exact or not each.is_bare) for each in arguments)


def is_fitted_at(name: Identifier, following: Node | None, names: Resolver) -> bool:
    """ŷ(x₀), ŷ(x̄) and ŷ(2)."""
    inside = bracketed(following)
    if inside is None or name.accent != "hat" or name.sub or name.tag or is_random(inside):
        return False
    values = (each.parts[0] if each.kind == "signed" else each for each in inside.each("list"))
    return all(each.kind == "number" or _lone(each) for each in values)


def looks_applied(name: Identifier, following: Node | None, names: Resolver) -> bool:
    """Whether a name that is no function is written as one, so that a product would be a guess."""
    inside = bracketed(following)
    if following is None or inside is None or name.base in names.sizes:
        return False
    gap, has_power = following.start - name.node.end, following.kind == "sup"
    # The printers leave one space in a product, and never use curly brackets.
    touches = gap in (0, len(r"\left")) or stem(following).text == r"\{"
    lone, is_variable = _lone(inside), names.is_variable(name.base)
    if lone and lone.base in names.sizes:
        lone = None
    if lone and _is_index(lone, names) and name.accent != "bar":
        return True  # x[i]
    if touches and _is_function_anyway(name, inside):
        return True
    if name.base[0].isupper() and not (is_variable or name.sub or has_power):
        return bool(lone) or (touches and not _needs_brackets(inside))  # SSR(b), R²(2y)
    if lone is None:
        return inside.kind == "list" or (
            is_variable and name.accent != "bar" and inside.kind == "number"
        )
    if has_power:  # x̄(ȳ)²
        return name.base in FUNCTION_LETTERS and not name.sub
    if name.base in ("α", "β"):  # β̂₁(x̄) puts in a value of the regressor, as β̂₁(λ) does not
        return not (names.is_variable(lone.base) and not is_random(inside))
    is_function = name.base in FUNCTION_LETTERS or not name.base.isascii()
    return is_function or is_variable or names.is_word(name.base)


def _is_index(name: Identifier, names: Resolver) -> bool:
    return name.is_bare and name.base in {"i", "j", *names.scope.bound}


def _is_function_anyway(name: Identifier, inside: Node) -> bool:
    """Those that are more likely a function than a factor, even of a sum."""
    if name.base in ("s", "σ"):
        return not name.sub and is_random(inside)  # s(β̂₁ − β̂₀)
    if name.base in ("y", "Y"):
        return name.accent == "hat" and not name.sub and not is_random(inside)  # ŷ(x₀ + 1)
    if name.base == "β":  # β̂₁(cy)
        items = [identifier(item) for item in inside.each("product")]
        return any(item and item.is_bare and item.base[-1] in "yY" for item in items)
    if name.base == "t":  # a quantile, such as t(n − 2), and not t²(n − 2)
        return not name.power
    is_function = name.base in ("E", "χ", *ORDERS) or (name.base in ("f", "g") and not name.sub)
    return is_function or is_at_number(name, inside)


def is_at_number(name: Identifier, inside: Node) -> bool:
    """The autocovariance γ(0). But the coefficient in β(2) has a value of its regressor put in."""
    is_greek = not name.base.isascii() and name.base not in "αβ"
    return is_greek and not (name.sub or name.power) and inside.text.isdecimal()


def _needs_brackets(node: Node) -> bool:
    """Whether a product would put it in brackets: a sum, a fraction, or a negative."""
    kinds = {stem(item).kind for item in node.each("product")}
    return not kinds.isdisjoint({"sum", "signed", "frac", "fold", "operator"})


def refuse_call(call: Application, names: Resolver) -> NoReturn:
    name, inside = call.function, identifier(call.argument)
    if name.base in ORDERS:
        raise order_error(name)
    if inside and _is_index(inside, names) and not name.sub:
        advice = f"write an index as in {name.base}_{inside.base}, or a product with \\cdot"
    else:
        advice = r"for a product, write \cdot"
    raise name.node.error(f"{spell(name.node)} is no known function of this: {advice}")


def order_error(name: Identifier) -> NotationError:
    return name.node.error(
        r"orders of magnitude are not read: state a limit, with plim or \xrightarrow{d}"
    )


def is_difference(name: Identifier, following: Node | None, names: Resolver) -> bool:
    """Δyᵢ, as opposed to a constant called Δ."""
    after = following and (identifier(following) or barred(following))
    return name.is_bare and after is not None and names.is_variable(after.base)


def refuse_difference(call: Application, names: Resolver) -> NoReturn:
    raise call.function.node.error(
        r"write a difference out, as in y_i - y_{i-1}, or a product with \cdot"
    )
