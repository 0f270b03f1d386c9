"""What the words around a formula say about it. They only ever make the checker quieter."""

import re
from collections.abc import Iterator, Sequence

from symreg.checking.documents.chains import RelationChain, has_matrices
from symreg.checking.equations import model_equation
from symreg.checking.models import DocumentModel
from symreg.checking.readings import Scenario
from symreg.kernel.terms import ZERO, Relation
from symreg.model.statistics import mean
from symreg.names.definitions import head
from symreg.notation.syntax import Node


def _words(*alternatives: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![A-Za-z\\])(?:{'|'.join(alternatives)})(?![A-Za-z])", re.IGNORECASE)


# Is it asserted?

_SENTENCE_END = re.compile(r"(?<!i\.e)(?<!e\.g)[.!?]\s+(?=\S)|\n[ \t]*\n|\\item|\n[ \t]*[-*•] ")
_CLAUSE_END = re.compile(
    r",(?!\S)|\b(?:then|so|thus|hence|therefore|gets?|obtain|gives|yields?|follows|becomes?|find"
    r"|we have|is)\b"
)
_DENIED = _words(
    r"(?:not|never|cannot)(?! only| hard| difficult)(?:\s+\w+){0,3}[^\w.]*$",
    r"wrong|incorrect(?:ly)?|false|mistake|tempt\w+|whether|H_?\{?[01a]\}?|hypothes[ie]s",
)
_DENIED_AFTER = re.compile(
    r"\W*(?:\w+ ){0,3}?(?:not (?:\w+ )?(?:hold|true|correct|valid)|wrong|false|incorrect|fails)\b"
)
_SUPPOSED = _words(
    r"if|iff|when(?:ever)?|unless|suppos\w+|assum(?:e|ing)|provided|requires?|impos\w+|let",
    r"constraints?|subject to|s\.t\.|consider|alternative|another|instead",
)
_CONDITION_AFTER = re.compile(
    r"\W*(?:only |holds )*(?:if|iff|when|whenever|provided|unless|under)\b"
)
_CONDITION = _words(
    r"if|when|suppos\w+|(?-i:Then|With|For an?(?! new))",
    r"special case|(?:this|that|which) (?:case|condition)",
)
_OPTIMUM = _words(
    r"(?:min|max|opt)im\w+|(?:least|smallest|best) (?:at|for|when)|solv\w+|solutions?"
)


def _sentence(chain: RelationChain) -> str:
    return _SENTENCE_END.split(chain.formula.context.rstrip()[-400:])[-1]


def _clause(chain: RelationChain) -> str:
    """The words that lead up to a chain, since the last comma or "then"."""
    text = chain.lead if chain.follows else f"{_sentence(chain)} {chain.lead}"
    return _CLAUSE_END.split(text)[-1]


def is_denied(chain: RelationChain) -> bool:
    """Whether the author does not assert it: a hypothesis, or an example of a mistake."""
    return bool(_DENIED.search(_clause(chain)) or _DENIED_AFTER.match(chain.trail))


def is_supposed(chain: RelationChain) -> bool:
    return bool(_SUPPOSED.search(_clause(chain)))


def is_evaluated(chain: RelationChain) -> bool:
    return bool(re.search(r"(?i)plug|substitut|evaluat", _sentence(chain)))


def is_optimum(chain: RelationChain) -> bool:
    """Whether it may give the value at which a sum of squares is least."""
    return bool(_OPTIMUM.search(_sentence(chain)))


def is_conditional(chain: RelationChain) -> bool:
    return bool(_CONDITION_AFTER.match(chain.trail) or _CONDITION.search(_sentence(chain)))


# What is it about?

_TOPIC = _words(r"regress\w+|least[ -]squares|OLS|residuals?|slope|intercept")
_OUR_NAMES = re.compile(r"beta_|β|hat\W*(beta|[yYue]\b|(var)?epsilon)|SS|R\^|b_\W?[01]")
_RESPONSES = re.compile(r"[yY]_\W?i|_\W?[xyXY][yY]")
_GENERAL_NAMES = re.compile(
    r"sigma|(?<![A-Za-z\\])(E|V|[Vv]ar|[Cc]ov|[sStFrRepu])(?![A-Za-z]|_\{?[xyXY]{2})"
)
_MORE_REGRESSORS = re.compile(r"(?i)multi(ple|variate)|quadratic|polynomial|omitted|x_\{?i?,?2")
_STANDARDISED = _words(r"normali[sz]\w+|standardi[sz]\w+|z-scores?")
_SCALARS = re.compile(r"sum|bar|_\W?[ijt01xy]")


def has_general_names(chain: RelationChain) -> bool:
    """Whether it uses σ̂, E or the like, as other topics do, and no name that only we use."""
    return bool(_GENERAL_NAMES.search(chain.text)) and not _OUR_NAMES.search(chain.text)


def is_about_regression(chain: RelationChain, heading: str) -> bool:
    paired = _RESPONSES.search(chain.text) and not has_general_names(chain)
    told = _TOPIC.search(f"{heading} {chain.formula.nearby}")
    return bool(paired or told or _OUR_NAMES.search(chain.text))


def is_about_more_regressors(chain: RelationChain) -> bool:
    return bool(_MORE_REGRESSORS.search(chain.formula.nearby))


def is_about_matrices(chain: RelationChain) -> bool:
    return has_matrices(chain.formula.nearby.replace("'", "")) and not _SCALARS.search(chain.text)


def is_standardised(chain: RelationChain, heading: str) -> bool:
    return bool(_STANDARDISED.search(f"{heading} {chain.formula.nearby}"))


# Does it need a later definition?

_WHERE = re.compile(r"[\s,.]*(?:where|with)\b[^.]{0,60}$")
_AND = re.compile(r"(?:[^.]{0,60}\b(?:and|where)\b)?[\s,]*$")


def explanations(chain: RelationChain, following: Sequence[object]) -> Iterator[RelationChain]:
    """The definitions after a "where", which the chain before it may need."""
    left, right = chain.sides[0].tree, chain.sides[1].tree
    if isinstance(left, Node) and isinstance(right, Node) and model_equation(left, right):
        return
    for place, later in enumerate(following):
        if not isinstance(later, RelationChain):
            return
        lead = later.lead if later.follows or later.lead.strip() else later.formula.before
        if not (_AND if place else _WHERE).match(lead.strip()):
            return
        if isinstance(later.sides[0].tree, Node) and head(later.sides[0].tree):
            yield later


# Is it a special case?

_ORIGIN = _words(r"the origin|(?:no|without(?: an| the| a)?|zero)[ -](?:intercept|constant)")
_CONSTANT = _words(
    r"(?:intercept|mean|constant)[ -]only|only (?:on )?(?:an?|the) (?:intercept|constant)",
    r"null model|reduced model",
)
_NULL = re.compile(
    r"H_\{?0|null|(?:[$:(\[]|\\[ ,;]|^)\s*\\beta(_\{?[12]\}?)?\s*=\s*0", re.MULTILINE
)
_CENTRED = _words(r"(?:re)?cent(?:er|r)\w*|(?:de-?)?means?\w*|deviations?")
_WEIGHTED = _words(r"weighted (?:least|regression|resid\w+|sum of)|WLS|weights")
_UNEQUAL = _words(r"heteros[ck]edastic\w*|unequal variances?")
_CLOSE = 500  # characters, counting the formula and the rest of its sentence


def special_cases(scheme: DocumentModel, text: str) -> Iterator[tuple[Scenario, bool]]:
    """The cases that an author may have moved to, and whether the text says so."""
    model = scheme.regression
    yield Scenario(scheme.but(errors="normal"), (), "for normal errors"), True
    if _UNEQUAL.search(text):
        yield Scenario(scheme.but(errors="heteroskedastic"), (), "for unequal variances"), True
    if _WEIGHTED.search(text) and "w" not in scheme.model.formula.split():
        yield Scenario(scheme.but(weights="w"), (), "for weighted least squares"), True
    if origin := scheme.through_origin():
        yield Scenario(origin, (), "without an intercept"), bool(_ORIGIN.search(text))
    if (said := bool(_CONSTANT.search(text))) or model.intercept:
        for constant in dict.fromkeys(map(scheme.intercept_only, (0, -1))):
            yield Scenario(constant, (), "with an intercept alone"), said
    if model.regressors and _NULL.search(text[-_CLOSE:]):
        slopes = model.coefficients[model.intercept :]
        yield (
            Scenario(scheme, tuple(Relation(s, "=", ZERO) for s in slopes), "under the null"),
            True,
        )
    # Centring never proves a line, whatever the text says: it would hide every slip in an x̄.
    centred = tuple(Relation(mean(each), "=", ZERO) for each in (*model.regressors, model.y))
    if model.intercept or _CENTRED.search(text):
        yield Scenario(scheme, centred[:-1], "for a centred regressor"), False
        yield Scenario(scheme, centred, "for centred data"), False
