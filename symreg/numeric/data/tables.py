"""The data among a sheet's rows: beneath the header, without titles, units, totals or footnotes."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from symreg.errors import SymregError
from symreg.numeric.data.cells import MISSING, TRUTHS
from symreg.numeric.data.frames import locate, plain, unknown_column

HEADER_WITHIN = 1000  # rows
MAX_NOTED_LINES = 5

Line = tuple[int, list[str]]  # its number in the file, and its cells

_SUMMARY = re.compile(r"\s*((grand |sub-?)?totals?|sum|mean|average)\s*:?\s*", re.IGNORECASE)
_REMARK = re.compile(r"# |(sources?|notes?):", re.IGNORECASE)
_NUMERIC = re.compile(r"\W*(\d|inf)", re.IGNORECASE)


@dataclass
class Body:
    """The cells of the wanted columns, and the line of each row."""

    cells: list[list[str]]
    lines: list[int] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def header_among(lines: Sequence[Line], names: Sequence[str]) -> int | None:
    """The first line that has every name."""
    wanted = set(map(plain, names))
    return next((j for j, (_, cells) in enumerate(lines) if wanted <= set(map(plain, cells))), None)


def no_header(readings: Iterable[Sequence[Line]], names: Sequence[str]) -> SymregError:
    """The likeliest header is as wide as most rows, and has the most names, or else words."""
    wanted = set(map(plain, names))

    def merit(cells: list[str]) -> tuple[int, int]:
        words = sum(bool(re.match(r"\s*[^\W\d]", cell)) for cell in cells)
        return len(wanted & set(map(plain, cells))), words

    def likeliest(lines: Sequence[Line]) -> list[str]:
        widths = [len(cells) for _, cells in lines if any(cells)]
        width = max(set(widths), key=widths.count, default=0)
        return max((cells for _, cells in lines if len(cells) == width), key=merit, default=[])

    header = max(map(likeliest, readings), key=merit, default=[])
    if merit(header)[1] and "\0" not in "".join(header):
        return unknown_column(next(n for n in names if plain(n) not in map(plain, header)), header)
    return SymregError(
        f"no row names the columns {', '.join(map(repr, names))}: put a header row above the data, "
        "in a CSV, TSV, text, xlsx or Parquet file"
    )


def body(header: list[str], lines: Iterable[Line], names: Sequence[str], aligned: bool) -> Body:
    """In `aligned` text only spaces part the cells, so an empty one cannot be placed."""
    places, width = locate(names, header), len(header)
    found = Body([[] for _ in names])
    remarks: list[tuple[Line, str]] = []
    for number, cells in _data_lines(header, places, lines, remarks):
        if len(cells) != width:
            if aligned or any(map(str.strip, cells[width:])):
                raise SymregError(
                    f"line {number:,} has {len(cells)} cells and the header has {width}: put a "
                    "cell that holds the separator in quotes, and write NA for a missing value"
                )
            cells = cells + [""] * width
        found.lines.append(number)
        for column, place in zip(found.cells, places, strict=True):
            column.append(cells[place])
    for (number, cells), fate in remarks[:MAX_NOTED_LINES]:
        found.notes.append(f"Line {number:,} {fate}: {' '.join(filter(None, cells))[:60]}")
    if len(remarks) > MAX_NOTED_LINES:
        found.notes.append(f"There are {len(remarks) - MAX_NOTED_LINES:,} more such lines.")
    return found


def has_row_names(header: list[str], lines: Sequence[Line]) -> bool:
    """R's write.table starts each row with a name or its number, which has no heading."""
    rows = [cells for _, cells in lines if cells]
    named = (cells[0] == str(j) or not _NUMERIC.match(cells[0]) for j, cells in enumerate(rows, 1))
    return all(len(cells) == len(header) + 1 and cells[-1] for cells in rows) and all(named)


def is_summary(cells: list[str]) -> bool:
    return any(map(_SUMMARY.fullmatch, cells[:2]))


def _data_lines(
    header: list[str], places: list[int], lines: Iterable[Line], remarks: list[tuple[Line, str]]
) -> Iterator[Line]:
    """Words are units before the data and footnotes after it. Between rows, they will be refused.

    A row labelled Total or Average is a summary only at the end, and if no row before has one.
    """
    held: list[Line] = []
    started = labelled = False
    for line in lines:
        cells = line[1]
        if cells == header or not "".join(cells).strip():
            continue
        summary = is_summary(cells)
        if _is_prose(cells, places, len(header)):
            held += [line] * (not re.match(r"\s*#(?!N/A|[A-Z/0]+[!?])", cells[0]))
        elif summary and started and not labelled:
            held.append(line)
        else:
            if held and started:
                totals = [each for each in held if is_summary(each[1])]
                remarks += [(each, "looks like a summary, but was used as data") for each in totals]
                labelled = labelled or bool(totals)
                yield from held
            elif held:
                remarks += [(each, "is not data and was passed over") for each in held]
            started, labelled, held = True, labelled or summary, []
            yield line
    if started:
        remarks += [(each, "is not data and was passed over") for each in held]
    else:
        yield from held


def _is_prose(cells: list[str], places: list[int], width: int) -> bool:
    """A comment, a lone remark, or a row with words and no number in the wanted columns."""
    if _REMARK.match(cells[0]):
        return True
    wanted = [cells[place].strip() for place in places if place < len(cells)]
    if any(map(_NUMERIC.match, wanted)):
        return False
    filled = [cell.strip() for cell in cells if cell.strip()]
    lone = len(filled) == 1 < width and (" " in filled[0] or len(cells) == 1)
    if lone and not _NUMERIC.match(filled[0]):
        return True
    return any(cell not in MISSING and cell.lower() not in TRUTHS for cell in wanted)
