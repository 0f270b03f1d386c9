"""From arrays, data frames and files to columns of numbers.

`gathering.gather` is the way in. Data in memory goes through `frames` and `arrays`. A file of any
size becomes a grid of text (`files`, `workbooks`, `grid`), in which `layout` finds the rows of
data. `cells` and `dates` read their text. `subheadings`, `totals` and `subtotals` look for rows
that only seem to be data.
"""
