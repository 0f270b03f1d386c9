"""Derivations in matrix form: their builder, their planner and their catalogue."""
