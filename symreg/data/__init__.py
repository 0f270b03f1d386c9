"""From arrays, data frames and files to a sample."""
