"""How single characters are written in LaTeX and in a terminal, so that text stays text."""

import re
import unicodedata

_GREEK_NAMES = (
    "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau "
    "upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega ell"
)
GREEK = dict(zip("αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΥΦΨΩℓ", _GREEK_NAMES.split(), strict=True))
SUBSCRIPTS = dict(zip("0123456789+−=hijklmnt", "₀₁₂₃₄₅₆₇₈₉₊₋₌ₕᵢⱼₖₗₘₙₜ", strict=True))
SUPERSCRIPTS = dict(zip("0123456789+−ijknwT", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻ⁱʲᵏⁿʷᵀ", strict=True))
ACCENTS = {"hat": "\u0302", "tilde": "\u0303", "bar": "\u0304"}
# Two letters that are one subscript without braces, as people type it: S_xy.
PAIR = re.compile(r"[Ssrhσρ]_(?:[a-z]{2}|[a-z]ε|ε[a-zε])(?![A-Za-z_])")
ELLIPSIS = "⋯"  # as the name of a symbol, it stands for the terms that are left out
ACCENTED = "ŷȳỹûūêēẑâŶȲ"  # single characters that are a variable under an accent
_OTHER = "".join([*GREEK, *SUBSCRIPTS.values(), *SUPERSCRIPTS.values(), ACCENTED, "ϵµ"])
# A run of Latin letters and digits, or one Greek letter.
WORD = re.compile(rf"[^\W\d_{_OTHER}][^\W_{_OTHER}]*|[{''.join(GREEK)}]")

_SIGNS = r"< > | - \le \ge \ne \times \cdot \pm \approx \to \infty \surd \partial \mu {}^{\circ}"
_SYMBOLS = {
    **{letter: f"\\{name}" for letter, name in GREEK.items()},
    **{small: f"{{}}_{{{plain.replace('−', '-')}}}" for plain, small in SUBSCRIPTS.items()},
    **{small: f"{{}}^{{{plain.replace('−', '-')}}}" for plain, small in SUPERSCRIPTS.items()},
    **dict(zip("<>|−≤≥≠×·±≈→∞√∂µ°", _SIGNS.split(), strict=True)),
}
_IN_TEXT = {
    **{symbol: f"\\ensuremath{{{command}}}" for symbol, command in _SYMBOLS.items()},
    **{special: f"\\{special}" for special in "#$%&_{}"},
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "[": "{[}",
    "]": "{]}",
    "`": r"\textasciigrave{}",
    '"': r"\texttt{\char34}",
}
# Only commands that pdflatex, MathJax and MathML converters all know.
_IN_NAMES = {
    **{symbol: f"{{{command}}}" for symbol, command in _SYMBOLS.items()},
    **{special: f"\\{special}" for special in "#$%&_{} "},
    **{mark: f"{{{mark}}}" for mark in "+*=,:;()[]"},
    **{mark: f"\\text{{{mark}}}" for mark in "-'\""},
    "\\": r"{\backslash}",
    "^": r"{\wedge}",
    "~": r"{\sim}",
    "`": r"{\grave{}}",
}
_FROM_NAMES = {written: character for character, written in reversed(_IN_NAMES.items())}
_IN_DEFAULT_FONTS = frozenset(
    "ÀÁÂÃÄÅÆÇÈÉÊËÌÍÎÏÑÒÓÔÕÖØÙÚÛÜÝßàáâãäåæçèéêëìíîïñòóôõöøùúûüýÿ"
    "ĀāĂăĆćČčĎďĒēĚěĞğĪīİıŁłŃńŇňŌōŐőŒœŘřŚśŞşŠšŤťŪūŮůŰűŷŹźŻżŽž–—‘’“”…£€§"
)
_CODE_POINT = re.compile(r"\(U\+((?:10|[0-9A-F])?[0-9A-F]{4})\)")


def escape(text: str) -> str:
    """Text as LaTeX prose. A character that pdflatex has no glyph for becomes (U+4E2D)."""
    composed = unicodedata.normalize("NFC", text.replace("\n", " "))
    return "".join(_IN_TEXT.get(character) or _glyph(character) for character in composed)


def escape_name(name: str) -> str:
    r"""Text for the inside of \mathrm{...}."""

    def write(character: str) -> str:
        glyph = _glyph(character)
        return glyph if glyph == character and glyph.isascii() else f"\\text{{{glyph}}}"

    return "".join(_IN_NAMES.get(character) or write(character) for character in name)


def unescape_name(written: str) -> str:
    """The inverse of `escape_name`."""
    pieces = re.findall(r"\\text\{[^{}]*\}|\{(?:[^{}]|\{[^{}]*\})*\}|\\?.", written, re.DOTALL)
    plain = (
        _FROM_NAMES.get(piece) or re.sub(r"^\\text\{(.*)\}$", r"\1", piece) for piece in pieces
    )
    return restore_glyphs("".join(plain))


def restore_glyphs(latex: str) -> str:
    """Put back the characters that only pdflatex lacks, for a browser to show."""

    def glyph(match: re.Match[str]) -> str:
        character = chr(int(match[1], 16))
        return character if character.isprintable() and not character.isascii() else match[0]

    return _CODE_POINT.sub(glyph, latex)


def printable(text: str) -> str:
    """Text that cannot move the cursor or change the state of a terminal."""
    return "".join(c if c.isprintable() else _glyph(c) for c in text)


def _glyph(character: str) -> str:
    if " " <= character <= "~" or character in _IN_DEFAULT_FONTS:
        return character
    return f"(U+{ord(character):04X})"
