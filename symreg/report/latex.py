"""Pages in LaTeX, with the packages of a basic installation only."""

import re
from functools import cached_property
from math import inf

from symreg.notation.characters import escape
from symreg.report.blocks import (
    Annotated,
    Chain,
    Diagram,
    Display,
    Figure,
    Heading,
    Math,
    Table,
    Text,
)
from symreg.report.drawing import picture
from symreg.report.layout import Line
from symreg.report.terminal import TerminalWriter
from symreg.report.typesetting import FRAGMENT, PAGE, annotated_lines, formula, letters_width
from symreg.report.writer import Writer

_PREAMBLE = r"""\documentclass[11pt,fleqn]{article}
\usepackage[T1]{fontenc}
\usepackage{lmodern}
\usepackage[a4paper,margin=25mm]{geometry}
\usepackage{amsmath,graphicx,parskip}
\usepackage[hidelinks]{hyperref}
\raggedbottom
\clubpenalty=10000 \widowpenalty=10000
\AtBeginDocument{\setlength{\abovedisplayskip}{5pt}\setlength{\belowdisplayskip}{5pt}}
\setlength{\mathindent}{1.5em}
"""
_SPACING = r"""\allowdisplaybreaks[1]
\setlength{\jot}{5pt}
\setlength{\emergencystretch}{8em}
"""
_BENEATH = " \\\\*[-5pt]\n&\\qquad "  # a reason on the next line, close under its row
_LIGATURE = re.compile(r"([-,])(?=\1)")  # TeX sets -- as a dash, and ,, as a quotation mark
_GAP, _SMALL = 2, 0.8  # the ems before a reason, and the size of its letters


class LatexWriter(Writer):
    layout = PAGE

    def fragment(self) -> str:
        self.layout = FRAGMENT
        title = self.text(self.document.title)
        return f"% {title}\n\\begingroup\n{_SPACING}{self.body()}\\par\\endgroup\n"

    def page(self) -> str:
        title = rf"{{\LARGE\bfseries\raggedright {self.text(self.document.title)}\par}}\medskip"
        return _PREAMBLE + _SPACING + _environment("document", f"{title}\n\n{self.body()}") + "\n"

    def body(self) -> str:
        """A display belongs to the paragraph before it, or TeX leaves an empty line above it."""
        written = ((block, self.block(block)) for block in self.document.blocks)
        parts = (
            ("\n" if isinstance(block, Chain | Display | Annotated) else "\n\n") + text
            for block, text in written
            if text
        )
        return "".join(parts).lstrip() + "\n"

    def heading(self, heading: Heading) -> str:
        command = "\\section" if heading.level == 1 else "\\subsection"
        if not heading.label:
            return f"{command}*{{{self.text(heading.text)}}}"
        return f"{command}{{{self.text(heading.text)}}}\\label{{{heading.label}}}"

    def note(self, lines: tuple[Text, ...]) -> str:
        return "\\nopagebreak{\\footnotesize " + "\\\\*\n".join(map(self.text, lines)) + "\\par}"

    def chain(self, chain: Chain) -> str:
        """Reasons stand in a column just past the widest row, or else each just past its own."""
        lines = self.layout.lines(chain)
        room = self.layout.room - max(self.layout.width(line.left.parts) for line in lines)
        rows = [self.layout.width(line.right.parts) for line in lines]
        if max(rows) + max(map(self._reason_width, lines)) <= room:
            written = [self._line(line, r" &\qquad& ") for line in lines]
            return _environment("alignat*", " \\\\\n".join(written), "{2}")
        written = [
            self._line(line, r" \qquad ")
            if row + self._reason_width(line) <= room
            else self._line(line, _BENEATH, room)
            for line, row in zip(lines, rows, strict=True)
        ]
        return _environment("align*", " \\\\\n".join(written))

    def _line(self, line: Line, gap: str, room: float = inf) -> str:
        row, reason = f"{formula(line.left)} &{formula(line.right)}", self.text(line.reason)
        if self._reason_width(line) > room:
            reason = rf"\parbox[t]{{{room - _GAP:.0f}em}}{{\raggedright {reason}}}"
        if reason:
            row += rf"{gap}\text{{\footnotesize {reason}}}"
        return rf"{row} \tag*{{{self.tag(line)}}}" if line.label else row

    def _reason_width(self, line: Line) -> float:
        return _GAP + _SMALL * letters_width(self._as_read.line(line.reason)) if line.reason else 0

    @cached_property
    def _as_read(self) -> TerminalWriter:
        """It writes a reason as the reader sees it, with the numbers that it points to."""
        return TerminalWriter(self.document)

    def display(self, math: Math) -> str:
        if self.layout.width(math.parts) > self.layout.room:  # TeX breaks it, as a line of text
            return _environment("flushleft", rf"$\displaystyle {formula(math)}$")
        return _environment("equation*", formula(math))

    def annotated(self, block: Annotated) -> str:
        return _environment(
            "align*", " \\\\\n".join(map(" &".join, annotated_lines(block, self.layout)))
        )

    def table(self, table: Table) -> str:
        def row(cells: tuple[Text, ...]) -> str:
            # The braces keep a first * or [ from joining the \\ before it.
            return "{}" + " & ".join(map(self.text, cells)) + r" \\"

        columns = "l" * table.labels + "r" * (len(table.header) - table.labels)
        lines = [r"\hline", row(table.header), r"\hline", *map(row, table.rows), r"\hline"]
        tabular = _environment("tabular", "\n".join(lines), f"{{{columns}}}")
        shrunk = rf"\resizebox{{\ifdim\width>\linewidth\linewidth\else\width\fi}}{{!}}{{{tabular}}}"
        return _environment("flushleft", "\\renewcommand{\\arraystretch}{1.2}\n" + shrunk)

    def items(self, items: tuple[Text, ...]) -> str:
        return _environment("itemize", "\n".join(rf"\item {self.text(item)}" for item in items))

    def figure(self, figure: Figure) -> str:
        if self.stem is None:
            return ""  # a string cannot carry the picture's file
        size = r"width=\linewidth,height=0.8\textheight,keepaspectratio"
        image = rf"\includegraphics[{size}]{{{self.figure_file(figure.png)}}}"
        return self._captioned(image, figure.caption)

    def diagram(self, diagram: Diagram) -> str:
        return self._captioned(picture(diagram, self.text), diagram.caption)

    def _captioned(self, image: str, caption: Text) -> str:
        return _environment("center", f"{image}\\\\*\n{{\\small {self.text(caption)}}}")

    def contents(self) -> str:
        return r"{\small\tableofcontents}\clearpage"

    def plain(self, text: str) -> str:
        return _LIGATURE.sub(r"\1{}", escape(text))

    def math(self, math: Math) -> str:
        return f"${formula(math)}$"

    def strong(self, written: str) -> str:
        return rf"\textbf{{{written}}}"

    def code(self, source: str) -> str:
        return rf"\texttt{{{self.plain(source)}}}"

    def pointer(self, numbers: list[int]) -> str:
        return super().pointer(numbers).replace(" ", "~", 1)

    def reference(self, label: str) -> str:
        return rf"\S\ref{{{label}}}"


def _environment(name: str, content: str, arguments: str = "") -> str:
    return f"\\begin{{{name}}}{arguments}\n{content}\n\\end{{{name}}}"
