"""A sequence of figures that can also be indexed by the name of a term."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from symreg.errors import SymregError


class UnknownTermError(SymregError, KeyError):
    __str__ = SymregError.__str__


class Labelled(np.lib.mixins.NDArrayOperatorsMixin):
    """One figure for each coefficient, by name or by place. NumPy takes it as an array."""

    __slots__ = ("_names", "_values")

    def __init__(self, names: Sequence[str], values: Sequence[Any]) -> None:
        self._names, self._values = names, values

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, str):
            return self._values[place(self._names, key)]
        return self._values[key] if isinstance(key, int) else np.asarray(self)[key]

    def __len__(self) -> int:
        return len(self._values)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._values)

    def keys(self) -> list[str]:
        return list(self._names)

    def items(self) -> list[tuple[str, Any]]:
        return list(zip(self._names, self._values, strict=True))

    def tolist(self) -> list[Any]:
        return [list(value) if isinstance(value, tuple) else value for value in self._values]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self._values, dtype or float)

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
        arrays = (np.asarray(each) if isinstance(each, Labelled) else each for each in inputs)
        return getattr(ufunc, method)(*arrays, **options)

    def __repr__(self) -> str:
        return repr(dict(self.items()))


def place(names: Sequence[str], name: str) -> int:
    """Where a term stands. Spaces do not count: I(x**2) is I(x ** 2)."""
    for spelt in (str, lambda text: text.replace(" ", "").replace("^", "**")):
        if found := [j for j, each in enumerate(names) if spelt(each) == spelt(name)]:
            return found[0]
    raise UnknownTermError(f"the model has no term {name!r}, only {', '.join(map(repr, names))}")
