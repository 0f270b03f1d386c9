"""Ratios against peers, from one run: python -m benchmarks."""
