"""Derivations: checked chains of steps, and the catalogue of results that is built from them."""
