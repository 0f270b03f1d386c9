"""The figures of a solved regression: inference, diagnostics and predictions."""
