"""A regression model: its formula, its quantities, their names, and claims about them."""
