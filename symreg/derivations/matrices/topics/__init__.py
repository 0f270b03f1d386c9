"""The scripts of the catalogue in matrix form."""
