"""The `macros` of a MathJax or KaTeX setting, in JavaScript, JSON, YAML or Python."""

import re
from collections.abc import Iterator

from symreg.checking.documents.macros import MAX_DEFINITION, Macro, MacroDefinition, lex

_STRING = rf"""r?(?:"[^"\n]{{0,{MAX_DEFINITION}}}"|'[^'\n]{{0,{MAX_DEFINITION}}}')"""
_GAP = r"(?:[\s,]|(?://|\#[ ])[^\n]*)*+"  # with comments
_TABLE = re.compile(r"""\b[Mm]acros["']?[ \t]*[:=]\s*?(?:(?P<brace>\{)|$)""", re.MULTILINE)
_ENTRY = re.compile(
    rf"""{_GAP} (?P<key>r?["']?\\{{0,2}}(?P<name>[A-Za-z]+)["']?) [ \t]*:
        (?: \s*[-\[]\s* (?P<listed>{_STRING})
                (?:[\s,-]+["']?(?P<count>[0-9])["']?)? (?:[\s,-]+(?P<default>{_STRING}))? (?:\s*\])?
          | \s* (?P<quoted>{_STRING})
          | [ \t]+ (?P<plain>\\[^\n]{{1,{MAX_DEFINITION}}}) )""",
    re.VERBOSE,
)


def configured(text: str) -> Iterator[MacroDefinition]:
    for table in _TABLE.finditer(text):
        at = table.end()
        while (entry := _ENTRY.match(text, at)) and (table["brace"] or _is_under(table, entry)):
            body = entry["plain"] or _unquoted(entry["listed"] or entry["quoted"])
            # KaTeX counts the arguments itself.
            count = int(entry["count"] or max(re.findall("#([1-9])", body), default=0))
            default = list(lex(_unquoted(entry["default"]))) if entry["default"] else None
            macro = Macro(list(lex(body)), count, default)
            yield MacroDefinition("\\" + entry["name"], macro, *entry.span())
            at = entry.end()


def _is_under(table: re.Match[str], entry: re.Match[str]) -> bool:
    """YAML ends a table where its indentation ends."""
    outer, inner = (x - table.string.rfind("\n", 0, x) for x in (table.start(), entry.start("key")))
    return inner > outer


def _unquoted(string: str) -> str:
    """The languages differ on which quotes need a backslash doubled, so the text itself decides."""
    text = string.removeprefix("r")[1:-1]
    return text if "\\" in text.replace("\\\\", "") else text.replace("\\\\", "\\")
