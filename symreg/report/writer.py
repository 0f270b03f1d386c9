"""What the formats share: the walk over blocks and text. Each format supplies the marks."""

import base64
from abc import ABC, abstractmethod

from symreg.report.blocks import (
    Annotated,
    Block,
    Chain,
    Code,
    Contents,
    Display,
    Document,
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


class Writer(ABC):
    """Writes one document. Given a `stem`, it names figures as files, kept in `figures`."""

    def __init__(self, document: Document, stem: str | None = None) -> None:
        self.document = document
        self.stem = stem
        self.numbers = document.numbers()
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
            case Code(source):
                return self.code(source)
            case Reference(label):
                return f" ({self.reference(label)})" if label in self.numbers else ""
            case Math():
                return self.math(text)
        return self.math(Math((text,)))

    def numbered(self, heading: Heading) -> Text:
        return (f"{self.numbers[heading.label]} ", heading.text) if heading.label else heading.text

    def outline(self) -> list[Heading]:
        return [b for b in self.document.blocks if isinstance(b, Heading) and b.label]

    def figure_file(self, figure: Figure) -> str:
        name = f"{self.stem}-figure-{len(self.figures) + 1}.png"
        self.figures[name] = figure.png
        return name

    @staticmethod
    def embedded(figure: Figure) -> str:
        return "data:image/png;base64," + base64.b64encode(figure.png).decode()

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
