"""Data to a solved regression, its inference and diagnostics, and its report."""
