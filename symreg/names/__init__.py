"""What each name in a formula means. The built-in names are the two tables of `standard`."""

from symreg.names.vocabulary import Reading, read, read_claim, read_claims, read_term

__all__ = ["Reading", "read", "read_claim", "read_claims", "read_term"]
