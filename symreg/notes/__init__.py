"""Checking lecture notes: documents, to formulas, to chains of links, to findings."""
