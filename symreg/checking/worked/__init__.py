"""Worked numbers: arithmetic, matrices of numbers, intervals and fitted lines."""
