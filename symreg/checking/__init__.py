"""Checking lecture notes. `api` drives these four stages, and `findings` is what comes out.

Files to chains of links:    the package `documents`
What the author means:       context, equations, definitions, and the author's notation
Whether a link holds:        judging, steps, readings, arithmetic
Whether a failure is a slip: diagnosis, suppressions, prose, fallbacks, edits, repairs
"""
