"""Data to sums, and lambdified formulas over the sums to inference and diagnostics.

Each package uses only those before it: engine, data, solving, statistics, pages.
"""
