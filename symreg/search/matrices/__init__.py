"""Untrusted searches for proofs and examples about matrices. The kernel checks what they find."""
