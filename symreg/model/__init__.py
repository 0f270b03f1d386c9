"""A regression in terms: what is true (process), what is computed (estimators), and notation."""
