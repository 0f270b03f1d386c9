"""The errors that symreg raises on purpose."""


class SymregError(Exception):
    """A refusal. Its message names the cause and the remedy."""


class MalformedError(SymregError):
    """The mathematics has no meaning, such as a division by what is always zero."""


class LimitError(SymregError):
    """The input is past a stated limit of size or nesting."""
