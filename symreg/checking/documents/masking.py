"""Blanking out code and comments. Every character keeps its place, so line numbers stay right."""

import re
from functools import cache
from typing import Any

from symreg.checking.documents.pages import Page

CODE = "\N{OBJECT REPLACEMENT CHARACTER}"  # stands for code in a line: `r slope` is no blank

_TEX_CODE = re.compile(
    r"""\\begin\{(?P<name>[vV]erbatim\*?|lstlisting|minted|comment|alltt|semiverbatim)\}
            .*?(?:\\end\{(?P=name)\}|\Z)
        | \\iffalse\b.*?(?:\\(?:fi|else)\b|\Z)
        | \\(?:verb\*?|lstinline)(?P<mark>[^\w\s{\[])[^\n]{0,500}?(?P=mark)
        | \\end\{document\}.*
        | (?P<kept>\\[\\%]|%[^\n]*)""",
    re.VERBOSE | re.DOTALL,
)
_TEX_COMMENT = re.compile(r"(?P<kept>\\[\\%])|%[^\n]*")
_MARKDOWN_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)|^[ \t]*>[ >]*", re.DOTALL | re.MULTILINE)
_GITHUB_MATH = re.compile(r"\$`(?!r |\{)([^`\n]{1,1000})`\$")
_CODE_SPAN = re.compile(
    r"(?<!`)(`{1,3})(?!`)(?:[^\n]|\n(?![ \t]*\n)){1,1000}?(?<!`)\1(?!`)"
    r"|<(code|pre|script|style)\b.*?(?:</\2>|\Z)",
    re.DOTALL,
)
_PANDOC_ITEM = re.compile(r"^([ \t]*)(\(?(?:[A-Za-z#@]|[ivx]{2,4}|\d{1,3})[.)])(?= )", re.MULTILINE)
_CHUNK_HEADER = re.compile(r"^([ \t]*`{3,}+[ ]*)(\{.*\}[ \t]*)$", re.MULTILINE)
_TAG = re.compile("<(?!!--)")
_PROSE_FENCE = re.compile(
    r"\{(=(la)?tex|theorem|lemma|proof|definition|example|exercise|block2?)\b"
)


def without_code(page: Page) -> str:
    if page.is_tex:
        return _TEX_CODE.sub(_blank, page.text)
    lines = page.text.split("\n")
    for block in _blocks().parse(_as_commonmark(page.text)):
        if block.type in ("fence", "code_block"):
            first, end = block.map
            lines[first:end] = _masked(block, lines[first:end])
    text = _GITHUB_MATH.sub(r"$ \1 $", "\n".join(lines))
    return _CODE_SPAN.sub(lambda code: blank(code[0]).replace(" ", CODE), text)


def without_comments(page: Page, text: str) -> str:
    return (_TEX_COMMENT if page.is_tex else _MARKDOWN_COMMENT).sub(_blank, text)


def blank(text: str) -> str:
    return "\n".join(" " * len(line) for line in text.split("\n"))


def _blank(match: re.Match[str]) -> str:
    return match[0] if match.groupdict().get("kept") else blank(match[0])


def _as_commonmark(text: str) -> str:
    """Pandoc's lists and knitr's chunks as CommonMark has them, and no HTML but comments."""
    text = _PANDOC_ITEM.sub(lambda item: item[1] + "1.".ljust(len(item[2])), text)
    text = _CHUNK_HEADER.sub(lambda header: header[1] + header[2].replace("`", "'"), text)
    return _TAG.sub("(", text)


def _masked(block: Any, lines: list[str]) -> list[str]:
    """The lines of what Markdown calls code, some of which authors mean as mathematics."""
    if block.type == "code_block":
        return lines if block.content.lstrip()[:1] in ("$", "\\", "&") else list(map(blank, lines))
    fence = "$$" if block.info.strip() in ("math", "{math}") else ""
    if len(lines) > 2 and (fence or _PROSE_FENCE.match(block.info.strip())):
        return [
            fence.ljust(len(lines[0])),
            *lines[1:-1],
            fence.ljust(len(lines[-1]))[: len(lines[-1])],
        ]
    return list(map(blank, lines))


@cache
def _blocks() -> Any:
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark", {"html": True}).disable(["inline", "reference"])
