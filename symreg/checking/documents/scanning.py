"""Finding, in order, a document's formulas, its headings, and its comments addressed to symreg."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from symreg.checking.documents.macros import Lexeme, MacroDefinition, Macros, definitions, lex
from symreg.checking.documents.masking import blank, without_code, without_comments
from symreg.checking.documents.pages import Page, pages
from symreg.checking.documents.settings import configured
from symreg.errors import LimitError, SymregError

MAX_INPUT_DEPTH = 30
_NEARBY = 700  # characters before a formula in which its prose may set a special case


class MathSpan(NamedTuple):
    page: Page
    start: int
    end: int
    lexemes: list[Lexeme]
    display: bool
    before: str  # the prose since the last formula
    after: str  # the rest of its sentence
    context: str  # the prose and the mathematics a little before it

    @property
    def nearby(self) -> str:
        own = self.page.text[self.start : min(self.end, self.start + _NEARBY)]
        return self.context + own + self.after


class SectionTitle(NamedTuple):
    text: str


class Comment(NamedTuple):
    """What follows "symreg:" in a comment."""

    page: Page
    start: int
    end: int
    text: str

    @property
    def skips(self) -> list[int]:
        """The line that it says to skip: its own or, if it stands alone, the next with any text."""
        if self.text.split()[:1] != ["skip"]:
            return []
        text = self.page.text
        alone = not text[text.rfind("\n", 0, self.start) + 1 : self.start].strip()
        following = re.compile(r"\s*").match(text, self.end)
        return [self.page.line(following.end() if alone and following else self.start)]


class Missing(NamedTuple):
    r"""An \input that names no file."""

    page: Page
    start: int
    name: str


Event = MathSpan | SectionTitle | Comment | Missing

ENVIRONMENTS = "equation|align|alignat|flalign|gather|multline|(?:IEEE)?eqnarray|displaymath|d?math"
_MATH = r"\{\$\$\}|\$\$|\$|\\\\?[\[(]|\\begin\{(?:" + ENVIRONMENTS + r"|aligned)\*?\}"
_OPENING = re.compile(
    r"""MATH
        | \\(?:chapter|(?:sub)*section|frametitle)\*?\s*\{(?P<title>[^\n]{0,200})
        | ^\#{1,6}[ ](?P<heading>[^\n]*)
        | \\(?P<command>input|include|subfile|usepackage)\s*\{(?P<file>[^{}\n]{1,500})\}
        | \\input[ ]+(?P<unbraced>[\w./-]{1,500})
        | \{\{<[ ]*include[ ]+(?P<included>[^\s>]{1,500})[ ]*>\}\}
        | \\[A-Za-z]+ | \\[\\$]""".replace("MATH", _MATH),
    re.VERBOSE | re.MULTILINE,
)
_CLOSING = {"{$$}": "{/$$}", r"\[": r"\]", r"\(": r"\)", r"\\[": r"\\]", r"\\(": r"\\)"}
_INLINE = re.compile(
    r"(?:\\(?:text|mbox)\{[^{}\n]{0,200}\}|\\.|[^$\n\\]|\n(?![ \t]*\n))++(?=\$)", re.DOTALL
)
# As the second sign in "from $5 to $10" and in "$5 for $x$".
_NO_CLOSER = re.compile(r".\$\d|\s\$[\\A-Za-z][^$\n]*\S\$", re.DOTALL)
# A paragraph of prose and formulas.
_RUNAWAY = re.compile(r"\n[ \t]*\n(?=[^$\\]*(?<![{\s])\s+\$[^$\s])")
_COMMENT = re.compile(r"(?:%|<!--)[ \t]*symreg:[ \t]*([^\n]*?)(?:-->|$)", re.MULTILINE)
_SENTENCE = re.compile(r".{0,200}?(?=[.!?](?:\s|$)|\n[ \t]*\n|\Z)|.{0,200}", re.DOTALL)


class Scanner:
    """Reads one document, with the files that it takes in."""

    def __init__(self) -> None:
        self.seen: set[Path] = set()
        self._macros = Macros()
        self._open: list[Path] = []

    def scan(self, path: Path) -> Iterator[Event]:
        self._open.append(path)
        self.seen.add(path.resolve())
        for page in pages(path):
            yield from self._page(page)
        self._open.pop()

    def _page(self, page: Page) -> Iterator[Event]:
        for definition in () if page.is_tex else configured(page.text):
            self._macros.define(definition)
        text = without_code(page)
        comments = [Comment(page, *at.span(), at[1].strip()) for at in _COMMENT.finditer(text)]
        text = without_comments(page, text)
        defined = list(definitions(text))
        text = _without(text, defined)
        waiting: list[Comment | MacroDefinition] = [*comments, *defined]
        waiting.sort(key=lambda each: -each.start)

        def catch_up(offset: int) -> Iterator[Comment]:
            while waiting and waiting[-1].start < offset:
                if isinstance(each := waiting.pop(), Comment):
                    yield each
                else:
                    self._macros.define(each)

        at = prose = section = 0
        unclosed: set[str] = set()
        while match := _OPENING.search(text, at):
            at = match.end()
            yield from catch_up(at)
            if match.lastgroup in ("title", "heading"):
                at = prose = section = match.start(match.lastgroup)
                yield SectionTitle(match[match.lastgroup])
            elif match.lastgroup in ("file", "unbraced", "included"):
                yield from self._input(page, match)
            elif span := self._extent(page, text, match, unclosed):
                start, end, at = span
                yield from catch_up(at)
                after = _SENTENCE.match(text, at)[0]  # type: ignore[index]
                context = text[max(section, start - _NEARBY) : match.start()]
                lexemes = self._expanded(page, text, start, end)
                display = match[0] not in ("$", r"\(", r"\\(", r"\begin{math}")
                before, prose = text[prose : match.start()], at
                yield MathSpan(page, match.start(), at, lexemes, display, before, after, context)
        yield from catch_up(len(text))

    def _extent(
        self, page: Page, text: str, opening: re.Match[str], unclosed: set[str]
    ) -> tuple[int, int, int] | None:
        """Where the mathematics starts and ends, and where the prose goes on."""
        opener, start = self._macros.aliases.get(opening[0], opening[0]), opening.end()
        if opener == "$":
            inside = _INLINE.match(text, start)
            end = inside.end() if inside else start
            price = not page.is_tex and _NO_CLOSER.match(text, end - 1)
            return (start, end, end + 1) if inside and not price else None
        if not re.fullmatch(_MATH, opener) or (page.is_tex and opener.startswith("\\\\")):
            return None
        closers = self._macros.spellings(_CLOSING.get(opener) or opener.replace("begin", "end"))
        pattern = "|".join(
            re.escape(each) + (r"(?![A-Za-z])" if each[-1].isalpha() else "") for each in closers
        )
        closing = None if opener in unclosed else re.compile(pattern).search(text, start)
        if closing is None:
            unclosed.add(opener)  # so that the rest of the page is searched only once
            return None
        if "begin" in opener:
            return opening.start(), closing.end(), closing.end()
        if opener == "$$" and (paragraph := _RUNAWAY.search(text, start, closing.start())):
            return start, paragraph.start(), paragraph.start()  # it was never closed
        return start, closing.start(), closing.end()

    def _expanded(self, page: Page, text: str, start: int, end: int) -> list[Lexeme]:
        lexemes = list(lex(text, start, end))
        if not page.is_tex and any(lexeme.text == r"\*" for lexeme in lexemes):
            lexemes = [each._replace(text="*") if each.text == r"\*" else each for each in lexemes]
        try:
            return self._macros.expand(lexemes)
        except LimitError as error:
            raise LimitError(f"{page.place(start)}: {error}") from None

    def _input(self, page: Page, match: re.Match[str]) -> Iterator[Event]:
        name = match[match.lastgroup or 0].strip()
        package = match["command"] == "usepackage"
        names = [f"{name}.sty"] if package else [f"{name}.tex", name]
        folders = (self._open[0].parent, page.path.parent)
        path = next((at / each for at in folders for each in names if _is_file(at / each)), None)
        if path is None:
            yield from () if package else [Missing(page, match.start(), name)]
        elif path.resolve() in map(Path.resolve, self._open):
            if not package:
                raise SymregError(f"{page.place(match.start())}: {name} is an input of itself")
        elif len(self._open) > MAX_INPUT_DEPTH:
            raise LimitError(
                f"{page.place(match.start())}: inputs nest over {MAX_INPUT_DEPTH} deep"
            )
        elif path.resolve() not in self.seen:
            yield from self.scan(path)


def _is_file(path: Path) -> bool:
    try:
        return path.is_file()
    except OSError:  # a name that is too long
        return False


def _without(text: str, defined: list[MacroDefinition]) -> str:
    pieces, at = [], 0
    for definition in defined:
        pieces += [text[at : definition.start], blank(text[definition.start : definition.end])]
        at = definition.end
    return "".join([*pieces, text[at:]])
