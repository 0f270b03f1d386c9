"""Checking lecture notes: a document is a setup, followed by claims. `api` drives the stages.

Files to chains of links:    the package `documents`
The role of a link:          judging, with models, equations, assumptions and definitions
The setup in force:          scope, hypotheses
A link as a claim:           the package `dialects`, outcomes, steps
Whether a failure is a slip: conformity, diagnosis, suppressions, special_cases, prose
What the kernel cannot judge: the packages `simulation`, `expectations` and `shapes`
What would mend it:          edits, repairs, evidence
"""
