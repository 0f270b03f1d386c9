"""The names under which statistics/prediction.py imports these."""

from symreg.evaluation.formulas import compiled
from symreg.model.regression import Regression as Centred

__all__ = ["Centred", "compiled"]
