"""Results beyond the first course. Their chapters follow its last one."""

from symreg.derivations.topic import Topic

CHAPTERS: dict[str, tuple[Topic, ...]] = {}
