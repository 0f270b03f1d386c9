"""The work that all the searches for one claim share. It is counted, and never timed."""

from dataclasses import dataclass


@dataclass
class Allowance:
    """What is left. The two parts together last for under two seconds."""

    work: int = 9_000_000  # in the ring, for proofs; the dearest textbook proof takes 3,600,000
    steps: int = 2_000_000  # of the evaluator, to draw examples and to try them
    examples: int | None = None  # the most for each problem, if the steps are not to be spent
    doubt: bool = False  # whether to try an example before any proof
