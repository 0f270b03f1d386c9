"""Solutions that nobody scripted: the steps from a true claim's one side to its other.

`scalars.solve` is the way in, and `claims`, `inequalities`, `distributions` and `limit_laws` plan
each kind of claim. Rules (`rules`, `sums`, `moments`, `facts`) offer moves, `lemmas` works out
single atoms, `search` makes two sides meet, `layout` turns moves into lines, and `solution` has the
kernel check those. Nothing in this package is trusted.
"""
