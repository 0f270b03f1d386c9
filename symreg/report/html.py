"""Pages in HTML, with MathML: one file, with no script and nothing to fetch."""

import html
from collections.abc import Iterable
from functools import lru_cache
from xml.etree import ElementTree

from symreg.notation.characters import printable, restore_glyphs
from symreg.report.blocks import Annotated, Chain, Diagram, Figure, Heading, Math, Table, Text
from symreg.report.drawing import svg
from symreg.report.terminal import plain_text
from symreg.report.typesetting import PAGE, annotated_lines, formula
from symreg.report.writer import Writer

_STYLE = """
:root { color-scheme: light dark; }
body { font: 18px/1.5 Charter, Cambria, Georgia, serif; max-width: 50em; margin: 2em auto;
  padding: 0 1em; }
h1, h2, h3 { line-height: 1.2; margin: 1.6em 0 0.5em; }
a { color: inherit; }
math { font-family: "Latin Modern Math", "STIX Two Math", "Cambria Math", math; }
.overline { border-top: 0.05em solid; padding-top: 0.12em; margin-inline: 0.12em; }
.chain, .wide { margin: 0.8em 0 0.8em 1.2em; padding: 0.3em 0; overflow-x: auto; }
.chain { display: grid; grid-template-columns: max-content 1fr; gap: 0.5em 0;
  align-items: baseline; }
.chain > div { display: flex; flex-wrap: wrap; align-items: baseline; gap: 0 1.5em; }
.reason { font-size: 0.8em; opacity: 0.75; }
.number { margin-left: auto; }
table { border-collapse: collapse; border-block: 1px solid; font-variant-numeric: tabular-nums; }
th { border-bottom: 1px solid; }
th, td { padding: 0.2em 0.7em; text-align: right; }
.label { text-align: left; }
figure { margin: 1em 0; text-align: center; font-size: 0.85em; }
img, svg { max-width: 100%; }
nav { columns: 2 20em; }
nav a { display: block; text-decoration: none; }
nav .level-1 { font-weight: bold; break-after: avoid; }
nav .level-2 { padding-left: 1em; }
"""


class HtmlWriter(Writer):
    def page(self) -> str:
        title = self.document.title
        return (
            '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
            '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
            f"<title>{self.plain(plain_text(title))}</title>\n"
            f"<style>{_STYLE}</style>\n</head>\n"
            f"<body>\n<h1>{self.text(title)}</h1>\n{self.body()}</body>\n</html>\n"
        )

    def heading(self, heading: Heading) -> str:
        tag = f"h{heading.level + 1}"
        anchor = f' id="{self.plain(heading.label)}"' if heading.label else ""
        return f"<{tag}{anchor}>{self.text(self.numbered(heading))}</{tag}>"

    def paragraph(self, text: Text) -> str:
        return f"<p>{self.text(text)}</p>"

    def note(self, lines: tuple[Text, ...]) -> str:
        return f"<p><small>{'<br>'.join(map(self.text, lines))}</small></p>"

    def chain(self, chain: Chain) -> str:
        return self._grid(
            (formula(line.left), formula(line.right), line.reason, self.tag(line))
            for line in PAGE.lines(chain)
        )

    def annotated(self, block: Annotated) -> str:
        return self._grid((left, right, "", "") for left, right in annotated_lines(block, PAGE))

    def _grid(self, lines: Iterable[tuple[str, str, Text, str]]) -> str:
        def line(left: str, right: str, reason: Text, tag: str) -> str:
            why = f'<span class="reason">{self.text(reason)}</span>' if reason else ""
            why += f'<span class="number">{tag}</span>' if tag else ""
            return f"<div>{_mathml(left, True)}</div><div>{_mathml('{}' + right, True)}{why}</div>"

        return '<div class="chain">\n' + "\n".join(line(*parts) for parts in lines) + "\n</div>"

    def display(self, math: Math) -> str:
        return f'<div class="wide">{_mathml(formula(math), True)}</div>'

    def table(self, table: Table) -> str:
        def row(tag: str, cells: tuple[Text, ...]) -> str:
            classes = [' class="label"' if k < table.labels else "" for k in range(len(cells))]
            written = zip(classes, map(self.text, cells), strict=True)
            return "<tr>" + "".join(f"<{tag}{c}>{cell}</{tag}>" for c, cell in written) + "</tr>"

        rows = "\n".join([row("th", table.header), *(row("td", cells) for cells in table.rows)])
        return f'<div class="wide"><table>\n{rows}\n</table></div>'

    def items(self, items: tuple[Text, ...]) -> str:
        return "<ul>\n" + "".join(f"<li>{self.text(item)}</li>\n" for item in items) + "</ul>"

    def figure(self, figure: Figure) -> str:
        caption = self.plain(figure.caption)
        picture = f'<img alt="{caption}" src="{self.embedded(figure.png)}">'
        return f"<figure>{picture}<figcaption>{caption}</figcaption></figure>"

    def diagram(self, diagram: Diagram) -> str:
        caption = f"<figcaption>{self.text(diagram.caption)}</figcaption>"
        return f"<figure>{svg(diagram)}{caption}</figure>"

    def contents(self) -> str:
        links = (
            f'<a class="level-{h.level}" href="#{self.plain(h.label)}">'
            f"{self.text(self.numbered(h))}</a>\n"
            for h in self.outline()
        )
        return f"<nav>\n{''.join(links)}</nav>"

    def plain(self, text: str) -> str:
        return html.escape(printable(text))

    def math(self, math: Math) -> str:
        return _mathml(formula(math), False)

    def strong(self, written: str) -> str:
        return f"<strong>{written}</strong>"

    def code(self, source: str) -> str:
        return f"<code>{self.plain(source)}</code>"

    def reference(self, label: str) -> str:
        return f'<a href="#{self.plain(label)}">{super().reference(label)}</a>'


@lru_cache(maxsize=1024)
def _mathml(latex: str, displayed: bool) -> str:
    from latex2mathml.converter import convert_to_element  # slow to import

    if not latex:
        return ""
    latex = latex.replace(r"\Bigr)", r"{\Bigr)}")  # or a power after it is misread
    math = convert_to_element(restore_glyphs(latex), display="block" if displayed else "inline")
    math.attrib = {"displaystyle": str(displayed).lower()}
    # The converter writes entities into text, and its own serialiser escapes nothing.
    for element in math.iter():
        element.text = html.unescape(element.text or "")
        if element.tag == "mo" and element.text.isalpha():  # Var would be spaced like +
            element.attrib |= {"lspace": "0.1em", "rspace": "0"}
        if element.text == "|":  # an absolute value, and not "divides"
            element.attrib |= {"lspace": "0", "rspace": "0"}
    for accented in math.iter("mover"):
        _widen(accented)
    return ElementTree.tostring(math, encoding="unicode", method="html")


def _widen(accented: ElementTree.Element) -> None:
    """Browsers stretch a hat only in its combining form, and a bar only in some fonts."""
    base, accent = accented
    if accent.text in ("―", "¯"):
        accented.tag, accented.attrib = "mrow", {"class": "overline"}
        accented.remove(accent)
    elif accent.text == "^" and len("".join(base.itertext())) > 1:
        accent.text, accent.attrib = "\u0302", {"stretchy": "true"}
    elif accent.text == "^":  # the operator's flat hat would pass for a bar
        accent.text, accent.attrib = "ˆ", {"stretchy": "false"}
