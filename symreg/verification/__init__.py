"""From a claim and its hypotheses to a verdict."""
