"""Checking lecture notes. `checking` drives these four stages, and `findings` is what comes out.

Files to chains of links:    pages, masking, macros, scanning, rows, brackets, chains
What the author means:       context, equations, schemes, glossary, subjects, conventions, dialect
Whether a link holds:        judging, steps, readings, arithmetic
Whether a failure is a slip: failures, doubts, prose, excuses, edits, repairs
"""
