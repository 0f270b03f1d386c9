"""What the words around a formula say about it. They only ever make the checker quieter."""

import re
from functools import lru_cache

from symreg.checking.documents.chains import RelationChain, Side


def words(*alternatives: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![A-Za-z\\])(?:{'|'.join(alternatives)})(?![A-Za-z])", re.IGNORECASE)


# Is it asserted?

_SENTENCE_END = re.compile(r"(?<!i\.e)(?<!e\.g)[.!?]\s+|\n[ \t]*\n|\\item|\n[ \t]*[-*•] ")
_CLAUSE_END = re.compile(
    r",(?!\S)|\b(?:then|so|thus|hence|therefore|gets?|obtain|gives|yields?|follows|becomes?|find"
    r"|we have|is)\b"
)
_DENIED = words(
    r"(?:not|never|cannot)(?!:| only| hard| difficult| surprising)(?:\s+\w+){0,3}[^\w.:]*$",
    r"not (?:\w+ )?(?:true|hold|follow|imply|the case)(?: \w+)?:|(?:claims?|thinks?) that",
    r"(?<!the )wrong|incorrect(?:ly)?|false",
)
_WARNING = words(r"mistake|tempt\w+")  # which governs its whole sentence
_TESTED = words(r"whether|H_?\{?[01a]\}?|hypothes[ie]s")
_EMPHASIS = re.compile(r"\\(?:emph|textbf|textit|alert)\{([\w ]+)\}|[*_]+([A-Za-z ]+)[*_]+(?=\s)")
_DENIED_AFTER = re.compile(
    r"\W*(?:\w+ ){0,3}?(?:not (?:\w+ )?(?:hold|true|correct|valid)|wrong|false|incorrect|fails)\b"
)
_SUPPOSED = words(
    r"if|iff|when(?:ever)?|unless|suppos\w+|assum(?:e|ing)|provided|requires?|impos\w+|let",
    r"constraints?|subject to|s\.t\.|such that|consider|alternative|another|instead",
    r"we solve|needs?|must|satisf\w+|moment conditions?|assumptions?",
)
_ASSUMED = words(r"(?:suppose|assume)(?: now)?(?: that)?\W*$")
_CASE = words(r"if|iff|when(?:ever)?|unless|(?<!er )case")
_LISTING = re.compile(r"\W*(?:and|or)?\W*")
_DEFINING = re.compile(r"(?i)(?:\b(?:let|define|denote)\b[^.]{0,60}|^\W*write\W*)$")
_DEFINING_SIGNS = (":=", r"\coloneqq", r"\triangleq")
_CONDITION_AFTER = re.compile(
    r"\W*(?:only |holds )*(?:if|iff|when|whenever|provided|unless|under)\b"
)
_CONDITION = words(
    r"if|when|suppos\w+|(?-i:Then|With|For an?(?! new)|For(?= \$))",
    r"special case|(?:this|that|which) (?:case|condition)",
)
_UNBIASED = words(r"(?<!not )(?<!ally )unbiased")
_OPTIMUM = words(r"(?:min|max|opt)im\w+|(?:least|smallest|best) (?:at|for|when)|solv\w+|solutions?")


@lru_cache(maxsize=8)  # which every question about a link asks for
def _sentence(chain: RelationChain) -> str:
    return _SENTENCE_END.split(chain.formula.context[-400:].rstrip() + " ")[-1]


def _clause(chain: RelationChain) -> str:
    """The words that lead up to a chain. A word such as "let" governs one formula, or a list."""
    sentence, before = _sentence(chain), chain.formula.before
    if _LISTING.fullmatch(before):
        sentence = re.sub(r"\$[^$]*\$,?", "$", sentence)  # a comma in a formula ends no clause
    else:
        sentence = sentence[-len(before.rstrip()) - 1 :]
    return _CLAUSE_END.split(chain.lead if chain.follows else f"{sentence} {chain.lead}")[-1]


def is_mistake(chain: RelationChain) -> bool:
    """Whether the author says that it is wrong."""
    clause = _EMPHASIS.sub(r"\1\2", _clause(chain))
    is_warned = _WARNING.search(clause if chain.follows else f"{_sentence(chain)} {chain.lead}")
    return bool(is_warned or _DENIED.search(clause) or _DENIED_AFTER.match(chain.trail))


def is_denied(chain: RelationChain) -> bool:
    """Whether the author does not assert it: a hypothesis, or an example of a mistake."""
    return is_mistake(chain) or bool(_TESTED.search(_clause(chain)))


def is_supposed(chain: RelationChain) -> bool:
    return bool(_SUPPOSED.search(_clause(chain)))


def is_assumed(chain: RelationChain) -> bool:
    """Whether "suppose" or "assume" leads straight to it."""
    return bool(_ASSUMED.search(_clause(chain)))


def is_alternative(chain: RelationChain) -> bool:
    """Whether it follows "instead", or a like formula and "or"."""
    is_listed = not chain.formula.display and chain.formula.before.strip(" ,") in ("and", "or")
    return is_listed or "instead" in _sentence(chain)


def is_case(chain: RelationChain) -> bool:
    """Whether it holds only for the rest of its sentence, as in "if Ω = I"."""
    return not chain.formula.display and bool(_CASE.search(_clause(chain)))


def is_defining(chain: RelationChain, right: Side) -> bool:
    is_marked = right.relation is not None and right.relation.text in _DEFINING_SIGNS
    return is_marked or bool(_DEFINING.search(_clause(chain)))


def is_explanation(chain: RelationChain) -> bool:
    return bool(re.search(r"\bwhere\W*$", _clause(chain)))


def is_evaluated(chain: RelationChain) -> bool:
    return bool(re.search(r"(?i)plug|substitut|evaluat", _sentence(chain)))


def is_unbiased(chain: RelationChain) -> bool:
    return bool(_UNBIASED.search(_sentence(chain)))


def is_optimum(chain: RelationChain) -> bool:
    """Whether it may give the value at which a sum of squares is least."""
    return bool(_OPTIMUM.search(_sentence(chain)))


def is_conditional(chain: RelationChain) -> bool:
    return bool(_CONDITION_AFTER.match(chain.trail) or _CONDITION.search(_sentence(chain)))


# What is it about?

_TOPIC = words(r"regress\w+|least[ -]squares|OLS|residuals?|slope|intercept")
_OUR_NAMES = re.compile(
    r"beta_|β|hat\W*(\w+\W+)?(beta|[yYue]\b|(var)?epsilon)|SS|S_\W?[xX][^xX]|\be_\W?i|R\^|b_\W?[01]"
    r"|X\W*(T|top|')\W*(\w+\W+)?X"
)
_RESPONSES = re.compile(r"[yY]_\W?i|_\W?[xyXY][yY]")
_GENERAL_NAMES = re.compile(
    r"sigma|(?<![A-Za-z\\])(E|V|[Vv]ar|[Cc]ov|[sStFrRepu])(?![A-Za-z]|_\{?[xyXY]{2})"
)
_MORE_REGRESSORS = re.compile(
    r"(?i)multi(ple|variate)|quadratic|polynomial|omitted|(two|three|more) (regr|pred|expl)"
    r"|x_\{?i?,?2"
)
_OTHER_ESTIMATOR = words(
    r"F?GLS|WLS|IV|2SLS|LAD|ridge|lasso|instrumental|least absolute",
    r"(?:weighted|generali[sz]ed|stage) least",
)
_LEAST_SQUARES = words(r"OLS|(?<!ed )(?<!stage )least[ -]squares")
_LIKELIHOOD = words(r"MLEs?|maximum[ -]likelihood")
_OTHER_ERRORS = words(
    r"(?<!if the )errors (?:are|have) (?:now |serially )?"
    r"(?:heteros[ck]edastic|(?:auto)?correlated|clustered|unequal)",
    r"(?<!if the )errors have (?:different|non-?constant) variances?",
    r"(?<!if the )errors move together",
    r"(?<!if the )(?:spread|variance) of the errors? (?:grows|rises|increases|depends|varies)",
)
_ENDOGENOUS = words(r"(?<!not )endogenous", r"is correlated with (?:the error|\$u|\$\\\w*epsilon)")
ORIGIN = words(r"the origin|(?:no|without(?: an| the| a)?|zero|drop the)[ -](?:intercept|constant)")
_POPULATION = re.compile(r"\bn\s*(?:<|/|\\leq?|\\ll|\}\{)\s*N\b|\bN\s*(?:>|-|\\geq?|\\gg)\s*n\b")
_WITH_INTERCEPT = re.compile(
    r"\$([kKp])\$ (?:\w+ ){0,2}(?:coefficients|parameters|columns)(?! (?:plus|and|besides))"
)
_SLOPES = re.compile(r"\$([kKp])\$ [\w ]{6,21},? (?:plus|and) (?:an?|the) (?:intercept|constant)")
_IN_WORDS = re.compile(r"(?i:let|write) \$\W*(?:hat\W*)?([sS]|sigma)[^$=]*\$ (?:be|for|denote)")
_RESIDUAL_SUM = re.compile(
    r"\b(SS[ER])\W{0,3} (?:is|be|denotes|for) the "
    r"(?:(?:error|residual) sum of squares|sum of (?:the )?squared (?:errors|residuals))"
)
_SHORT_FIT = words(r"regress\w* [^.]{1,30} (?:alone|only)", r"(?:omit|leave out|drop)\w* \$\w")
_SQUARE = re.compile(r"X\W* is square")
_RECODED = words(r"normali[sz]\w+|standardi[sz]\w+|z-scores?|dummy|orthonormal")
_PROPERTIES = {
    "matrices": words(r"matrices"),
    "symmetric": words(
        r"symmetr\w+|diagonal|idempotent|definite|quadratic forms?|precision matrix"
    ),
    "orthogonal": re.compile(
        r"(?i)ortho(?:gonal|normal) (?:matri|col|\$)|\$ orthogonal"
        r"|SVD|(?-i:QR)|singular value|spectral|eigendec"
    ),
}


def has_other_errors(text: str) -> bool:
    return bool(_OTHER_ERRORS.search(text))


def has_endogeneity(text: str) -> bool:
    return bool(_ENDOGENOUS.search(text))


def has_population(text: str) -> bool:
    """Whether it has an N beside the sample's n."""
    return bool(_POPULATION.search(text))


def counts_of_slopes(text: str) -> list[str]:
    """The k of "k predictors and an intercept"."""
    return _SLOPES.findall(text)


def counts_of_coefficients(text: str) -> list[str]:
    return _WITH_INTERCEPT.findall(text)


def residual_sums(text: str) -> list[str]:
    """The SSE of "SSE is the error sum of squares"."""
    return _RESIDUAL_SUM.findall(text)


def has_short_fit(chain: RelationChain) -> bool:
    return bool(_SHORT_FIT.search(chain.formula.context))


def has_no_intercept(chain: RelationChain) -> bool:
    return bool(ORIGIN.search(chain.formula.nearby))


def has_worded_spread(chain: RelationChain) -> bool:
    """Whether it has an s or a σ̂ that words have just defined, perhaps as something else."""
    return any(found in chain.text for found in _IN_WORDS.findall(chain.formula.context))


def has_square_design(chain: RelationChain) -> bool:
    return bool(_SQUARE.search(chain.formula.nearby))


def properties(text: str) -> set[str]:
    """Those that it says some matrix has."""
    return {name for name, pattern in _PROPERTIES.items() if pattern.search(text)}


def has_general_names(chain: RelationChain) -> bool:
    """Whether it uses σ̂, E or the like, as other topics do, and no name that only we use."""
    return bool(_GENERAL_NAMES.search(chain.text)) and not _OUR_NAMES.search(chain.text)


def is_about_regression(chain: RelationChain, heading: str) -> bool:
    paired = _RESPONSES.search(chain.text) and not has_general_names(chain)
    told = _TOPIC.search(f"{heading} {chain.formula.nearby}")
    return bool(paired or told or _OUR_NAMES.search(chain.text))


def is_about_more_regressors(chain: RelationChain) -> bool:
    return bool(_MORE_REGRESSORS.search(chain.formula.nearby))


def names_other_estimator(chain: RelationChain) -> bool:
    return bool(_OTHER_ESTIMATOR.search(chain.formula.nearby))


def names_least_squares(chain: RelationChain) -> bool:
    return bool(_LEAST_SQUARES.search(chain.formula.nearby))


def names_likelihood(chain: RelationChain) -> bool:
    return bool(_LIKELIHOOD.search(chain.formula.nearby))


def is_recoded(chain: RelationChain, heading: str) -> bool:
    """Whether the variables may be standardised, orthonormal or dummies."""
    return bool(_RECODED.search(f"{heading} {chain.formula.nearby}"))
