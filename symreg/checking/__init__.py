"""Checking lecture notes: a document is a setup, followed by claims.

`api` drives the stages, and `judging` orders the tests of one link. Each imports only those above.

links, outlines     What the typing of a link shows
documents           Files to chains of links, with the words around them
dialects            A link as a claim, under each convention that the author may follow
shapes              The shapes of the letters, and the lines that clash with them
hypotheses, scope   The setup in force
scenarios           The cases in which to read a link
steps               One link in that setup, with the kernel's rulings on it
roles               Models, assumptions and definitions, which change the setup
repairs             The edit that would mend a link
worked, simulation, expectations    The tests of what the kernel cannot judge
claims              A proof, or whether a failure is a slip
"""
