"""Finds the steps of a derivation. Nothing here is trusted: the kernel checks every line."""
