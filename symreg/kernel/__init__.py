"""The trusted part: it alone gives verdicts. It knows sums and moments, and no regression."""
