"""What the formats share: the walk over blocks and text. Each format supplies the marks."""

import base64
from abc import ABC, abstractmethod

from symreg.kernel.theorems import Theorem
from symreg.report.blocks import (
    Annotated,
    Block,
    Chain,
    Code,
    Contents,
    Diagram,
    Display,
    Document,
    Equations,
    Figure,
    Heading,
    Items,
    Math,
    Note,
    Paragraph,
    Reference,
    Strong,
    Table,
    Text,
)
from symreg.report.layout import Line


class Writer(ABC):
    """Writes one document. Given a `stem`, it names figures as files, kept in `figures`."""

    def __init__(self, document: Document, stem: str | None = None) -> None:
        self.document = document
        self.stem = stem
        self.numbers = document.numbers()
        self.equation_numbers = document.equation_numbers()
        self.figures: dict[str, bytes] = {}

    def body(self) -> str:
        return "\n\n".join(filter(None, map(self.block, self.document.blocks))) + "\n"

    def block(self, block: Block) -> str:
        match block:
            case Heading():
                return self.heading(block)
            case Paragraph(text):
                return self.paragraph(text)
            case Note(lines):
                return self.note(lines)
            case Chain():
                return self.chain(block)
            case Display(math):
                return self.display(math)
            case Annotated():
                return self.annotated(block)
            case Table():
                return self.table(block)
            case Items(items):
                return self.items(items) if items else ""
            case Figure():
                return self.figure(block)
            case Diagram():
                return self.diagram(block)
            case Contents():
                return self.contents()

    def text(self, text: Text) -> str:
        match text:
            case str():
                return self.plain(text)
            case tuple():
                return "".join(map(self.text, text))
            case Strong(inner):
                return self.strong(self.text(inner))
            case Theorem(name):
                return self.plain(name)
            case Code(source):
                return self.code(source)
            case Reference(label):
                return f" ({self.reference(label)})" if label in self.numbers else ""
            case Equations(labels):
                found = sorted({self.equation_numbers.get(label, 0) for label in labels} - {0})
                return f" ({self.pointer(found)})" if found else ""
            case Math():
                return self.math(text)
        return self.math(Math((text,)))

    def numbered(self, heading: Heading) -> Text:
        return (f"{self.numbers[heading.label]} ", heading.text) if heading.label else heading.text

    def tag(self, line: Line) -> str:
        """The number that stands beside a line, if it has one."""
        return f"({self.equation_numbers[line.label]})" if line.label else ""

    def margin(self, line: Line) -> Text:
        """A line's reason and its number, for a format that sets them together."""
        tag = self.tag(line)
        return (line.reason, "  ", tag) if line.reason and tag else line.reason or tag

    def outline(self) -> list[Heading]:
        return [b for b in self.document.blocks if isinstance(b, Heading) and b.label]

    def figure_file(self, content: bytes, suffix: str = "png") -> str:
        name = f"{self.stem}-figure-{len(self.figures) + 1}.{suffix}"
        self.figures[name] = content
        return name

    @staticmethod
    def embedded(content: bytes, kind: str = "png") -> str:
        return f"data:image/{kind};base64," + base64.b64encode(content).decode()

    @abstractmethod
    def page(self) -> str:
        """The complete document."""

    @abstractmethod
    def heading(self, heading: Heading) -> str: ...

    @abstractmethod
    def chain(self, chain: Chain) -> str: ...

    @abstractmethod
    def display(self, math: Math) -> str: ...

    @abstractmethod
    def annotated(self, block: Annotated) -> str: ...

    @abstractmethod
    def table(self, table: Table) -> str: ...

    @abstractmethod
    def items(self, items: tuple[Text, ...]) -> str: ...

    @abstractmethod
    def figure(self, figure: Figure) -> str: ...

    @abstractmethod
    def diagram(self, diagram: Diagram) -> str: ...

    @abstractmethod
    def contents(self) -> str: ...

    @abstractmethod
    def plain(self, text: str) -> str:
        """Text that the format will not take for markup."""

    @abstractmethod
    def math(self, math: Math) -> str: ...

    def paragraph(self, text: Text) -> str:
        return self.text(text)

    def note(self, lines: tuple[Text, ...]) -> str:
        return self.items(lines)

    def strong(self, written: str) -> str:
        return written

    def code(self, source: str) -> str:
        return self.plain(source)

    def reference(self, label: str) -> str:
        return f"§{self.numbers[label]}"

    def pointer(self, numbers: list[int]) -> str:
        """To the equations with these rising numbers."""
        first, last = numbers[0], numbers[-1]
        is_run = len(numbers) > 2 and last - first == len(numbers) - 1
        written = f"{first} to {last}" if is_run else ", ".join(map(str, numbers))
        return f"{'eqs.' if numbers[1:] else 'eq.'} {written}"
