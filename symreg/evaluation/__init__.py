"""Compiled terms, run on columns in floats, in floats with error bounds, or exactly."""
