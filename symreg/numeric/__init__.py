"""Data to sums, and lambdified formulas over the sums to inference and diagnostics."""
