"""The data among a sheet's rows: beneath the header, without titles, units, totals or footnotes."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from symreg.data.columns import Dataset
from symreg.data.frames import locate, plain, unknown_column
from symreg.data.spelling import MISSING, TRUTHS
from symreg.errors import SymregError

HEADER_WITHIN = 1000  # rows
LABEL_COLUMNS = 2  # in which a word such as Total is looked for
MAX_NOTED_LINES = 5
MIN_SUMMED_ROWS = 4  # fewer may add up to the next by chance

Line = tuple[int, list[str]]  # its number in the file, and its cells

SUMMARY = re.compile(r"\s*((grand |sub-?)?totals?|sum|mean|average)\s*:?\s*", re.IGNORECASE)
REMARK = re.compile(r"# |(sources?|notes?):", re.IGNORECASE)
# Alone, these may be a state or a person.
_STATISTIC = re.compile(
    r"\s*(s\.?[de]\.?|st(d|andard)?\.? ?(dev|err)\w*\.?|std|var(iance)?|median|m(in|ax)(imum)?"
    r"|range|count|n)\s*:?\s*",
    re.IGNORECASE,
)
_NUMERIC = re.compile(r"\W*(\d|inf)", re.IGNORECASE)


@dataclass
class Body:
    """The cells of the wanted columns, and the line of each row."""

    cells: list[list[str]]
    lines: list[int] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def header_among(lines: Sequence[Line], names: Sequence[str]) -> int | None:
    """The last line before the data that has every name, as a title may have them too."""
    wanted, found = set(map(plain, names)), None
    for j, (_, cells) in enumerate(lines):
        if wanted <= set(map(plain, cells + _uncommented(cells[:1]))):
            if found is None or not cells[0].startswith("#") or lines[found][1][0].startswith("#"):
                found = j
        elif found is not None and any(map(_NUMERIC.match, cells[:1] + cells[-1:])):
            break
    return found


def over_the_rows(header: list[str], lines: Sequence[Line], separator: str) -> list[str]:
    """NumPy's savetxt starts a header with #. R's write.table has none over its rows' names."""
    rows = [cells for _, cells in lines if cells and not cells[0].startswith("#")]
    excess = {len(cells) - len(header) for cells in rows}
    if separator == " " and header[0] == "#" and excess == {-1}:
        return header[1:]
    named = (cells[0] == str(j) or not _NUMERIC.match(cells[0]) for j, cells in enumerate(rows, 1))
    if separator.isspace() and excess == {1} and all(named) and all(cells[-1] for cells in rows):
        return ["", *header]
    return header


def _uncommented(cells: list[str]) -> list[str]:
    return [cell.removeprefix("#") for cell in cells]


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


def body(
    header: list[str], lines: Iterable[Line], names: Sequence[str], separator: str = ""
) -> Body:
    places, width = places_of(names, header), len(header)
    found = Body([[] for _ in names])
    passed: list[Line] = []
    for number, cells in _data_lines(header, places, lines, passed):
        if len(cells) != width:
            # Where only spaces part the cells, an empty one cannot be placed.
            if separator == " " or any(map(str.strip, cells[width:])):
                raise SymregError(
                    f"line {number:,} has {len(cells)} cells and the header has {width}: put a "
                    "cell that holds the separator in quotes, and write NA for a missing value"
                )
            cells = cells + [""] * width
        if separator and "\n" in "".join(cells) and _holds_rows(cells[:width], places, separator):
            raise SymregError(
                f'a quote that ends in line {number:,} has rows inside it: remove the stray " marks'
            )
        found.lines.append(number)
        for column, place in zip(found.cells, places, strict=True):
            column.append(cells[place])
    for number, cells in passed[:MAX_NOTED_LINES]:
        found.notes.append(f"Line {number:,} is not data and was passed over: {_shown(cells)}")
    if len(passed) > MAX_NOTED_LINES:
        found.notes.append(f"There are {len(passed) - MAX_NOTED_LINES:,} more such lines.")
    return found


def places_of(names: Sequence[str], header: list[str]) -> list[int]:
    if plain(header[0]) not in map(plain, names):
        header = _uncommented(header[:1]) + header[1:]
    return locate(names, header)


@np.errstate(all="ignore")
def free_of_total(sample: Dataset) -> Dataset:
    """A last row that sums each of several columns may be a total, or a far point: refuse it."""
    if sample.n <= MIN_SUMMED_ROWS or len(sample.columns) < 2:
        return sample
    doubling = True  # as in a series of dilutions, where each row is nearly such a sum
    for column in sample.columns.values():
        values = column.floats(slice(None))
        above = values[:-1].sum(where=~np.isnan(values[:-1]))
        if not abs(values[-1] - above) < abs(above) / 1000:  # a sheet rounds what it shows
            return sample
        doubling &= abs(values[-1] / values[-2] - 2) < 0.1
    if doubling:
        return sample
    raise SymregError(
        "the last row is the sum of the rows above, and may be a total: remove it or, if it is "
        "data, put a row of NA beneath it"
    )


def _shown(cells: list[str]) -> str:
    return " ".join(filter(None, cells))[:60]


def _holds_rows(cells: list[str], places: list[int], separator: str) -> bool:
    """Whether the lines of a row would be whole rows of numbers, but for a quote."""
    rows = [line.split(separator) for line in separator.join(cells).splitlines()]
    return all(len(row) == len(cells) and _NUMERIC.match(row[j]) for row in rows for j in places)


def _label(cells: list[str], kind: re.Pattern[str] = SUMMARY) -> str:
    return next(filter(kind.fullmatch, cells[:LABEL_COLUMNS]), "").strip().lower()


def _data_lines(
    header: list[str], places: list[int], lines: Iterable[Line], passed: list[Line]
) -> Iterator[Line]:
    """Words are units above the data and footnotes beneath. Between rows, they are refused."""
    held: list[Line] = []  # since the last plain row
    summaries: list[Line] = []  # among the data
    started = False
    for line in lines:
        cells = line[1]
        if cells == header or not "".join(cells).strip():
            continue
        if _is_prose(cells, places, len(header)):
            if not cells[0].lstrip().startswith("#") or cells[0].strip() in MISSING:
                (held if started else passed).append(line)
        elif _label(cells) or _label(cells, _STATISTIC):
            started = True
            held.append(line)
        else:
            if held:
                summaries += [each for each in held if _label(each[1])]
                yield from held
            started, held = True, []
            yield line
    end = _end_of_data(held, summaries, lambda cells: _is_prose(cells, places, len(header)))
    yield from held[:end]
    passed += held[end:]


def _end_of_data(
    last: list[Line], earlier: list[Line], is_prose: Callable[[list[str]], bool]
) -> int:
    """How many of the last lines are data, given the `earlier` ones with a summary's label.

    Average is a grade if several rows have it. SD or Max is a summary beneath a Total or a Mean.
    """
    labels = [_label(cells) for _, cells in earlier + last]
    ordinary = {"", "average"} if labels.count("average") > 1 else {""}
    total = next((j for j, (_, cells) in enumerate(last) if _label(cells) not in ordinary), None)
    rows = [j for j, (_, cells) in enumerate(last[:total]) if not is_prose(cells)]
    doubtful = [line for line in earlier if _label(line[1]) not in ordinary]
    if total is not None:
        doubtful += [last[j] for j in rows if not _label(last[j][1])]
    for number, cells in doubtful:
        raise SymregError(
            f"line {number:,} ({_shown(cells)}) may be a summary: remove it or, if it is data, "
            "give it another label"
        )
    return rows[-1] + 1 if rows else 0


def _is_prose(cells: list[str], places: list[int], width: int) -> bool:
    """A comment, a lone remark, or a row with words and no number in the wanted columns."""
    if REMARK.match(cells[0]):
        return True
    wanted = [cells[place].strip() for place in places if place < len(cells)]
    if any(map(_NUMERIC.match, wanted)):
        return False
    filled = [cell.strip() for cell in cells if cell.strip()]
    lone = len(filled) == 1 < width and (" " in filled[0] or len(cells) == 1)
    if lone and not _NUMERIC.match(filled[0]):
        return True
    return any(cell not in MISSING and cell.lower() not in TRUTHS for cell in wanted)
