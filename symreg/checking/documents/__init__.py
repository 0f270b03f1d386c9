"""From files to chains of formulas, each with its place."""
