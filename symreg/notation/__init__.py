"""LaTeX, Unicode and SymPy to terms, and back. Nothing here knows about regression."""
