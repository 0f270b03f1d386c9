"""Untrusted search for what the kernel then checks: sign certificates and examples."""
