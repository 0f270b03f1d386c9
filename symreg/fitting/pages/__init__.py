"""A fit for people to read: its summary, report, plots and worked solution."""
