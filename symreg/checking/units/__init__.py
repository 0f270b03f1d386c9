"""Dimensional analysis: a true line holds in whatever units x and y are measured."""
