"""What the words around a formula say about it. They only ever make the checker quieter."""

import re
from collections.abc import Iterator, Sequence

from symreg.kernel.terms import ZERO, Relation
from symreg.model.statistics import mean
from symreg.notation.syntax import Node
from symreg.notes.chains import MATRICES, Chain
from symreg.notes.glossary import head
from symreg.notes.readings import Case
from symreg.notes.schemes import Scheme, model_equation


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![A-Za-z\\])(?:{pattern})(?![A-Za-z])", re.IGNORECASE)


_SENTENCE_END = re.compile(r"(?<!i\.e)(?<!e\.g)[.!?]\s+(?=\S)|\n[ \t]*\n|\\item|\n[ \t]*[-*•] ")
_CLAUSE_END = _words(
    r"then|so|thus|hence|therefore|get|gets|obtain|gives|yields?|follows|becomes?|find|we have|is"
)
_DENIED = _words(
    r"not(?! (?:only|hard|difficult))|never|cannot|wrong|incorrect(?:ly)?|false|mistake"
    r"|tempt\w+|whether|H_?\{?[01aA]\}?|hypothes[ie]s|fails?"
)
_SUPPOSED = _words(
    r"if|iff|when(?:ever)?|unless|suppos\w+|assum(?:e|ing)|provided|requires?|impos\w+|constraints?"
    r"|subject to|s\.t\.|alternative|another|instead|plug\w*"
)
_INTRODUCED = _words(r"let|consider")
_CONDITION = re.compile(r"\W*(?:only |holds )*(?:if|iff|when|whenever|provided|unless|under)\b")
_CONSEQUENCE = _words(
    r"if|when|suppos\w+|special case|(?:this|that|which) (?:case|condition)|^then"
)
_DENIED_AFTER = re.compile(r"\W*(?:\w+ ){0,2}?(?:not|wrong|false|incorrect|fails)\b")
_WHERE = re.compile(r"[\s,.]*(?:where|with)\b[^.]{0,60}$")
_AND = re.compile(r"[\s,]*(?:(?:[^.]{0,60}\b(?:and|where)\b)?[\s,]*)$")
_MORE_REGRESSORS = re.compile(r"(?i)multi(ple|variate)|quadratic|polynomial|omitted|[xX]_\{?i?,?2")
_CLOSE = 500  # characters, counting the formula and the rest of its sentence
_TOPIC = _words(r"regress\w+|least[ -]squares|OLS|residuals?|slope|intercept")
_ONLY_REGRESSION = re.compile(r"beta_|β|hat\W*(beta|[yYue]\b|(var)?epsilon)|SS|R\^|b_\W?[01]")
_PAIRED = re.compile(r"[yY]_\W?i|_\W?[xyXY][yY]")
_GENERAL = re.compile(
    r"sigma|(?<![A-Za-z\\])(E|V|[Vv]ar|[Cc]ov|[sStFrRepu])(?![A-Za-z])(?!_\{?[xyXY]{2})"
)
_OPENS = r"(?:[$:(\[]|\\[ ,;]|^)\s*"  # what starts a formula

_CENTRED = _words(
    r"(?:re)?cent(?:e?r|re)(?:ed|d|ing)|de-?mean\w*|deviations? (?:form|from)|normali[sz]\w+|standardi[sz]\w+"
)
_ZERO_MEAN = re.compile(_OPENS + r"\\(?:bar|overline)\W*[xX]\W*=\s*0", re.MULTILINE)
_STANDARDISED = _words(r"normali[sz]\w+|standardi[sz]\w+|z-scores?")
_ORIGIN = _words(r"the origin|(?:no|without(?: an| the| a)?|zero)[ -](?:intercept|constant)")
_CONSTANT = _words(
    r"(?:intercept|mean|constant)[ -]only|only (?:on )?(?:an?|the) (?:intercept|constant)"
    r"|null model|reduced model"
)
_NULL = re.compile(rf"H_\{{?0|null|{_OPENS}\\beta(_\{{?[12]\}}?)?\s*=\s*0", re.MULTILINE)
_WEIGHTED = _words(r"weighted (?:least|regression|resid\w+|sum of)|WLS|weights")
_UNEQUAL = _words(r"heteros[ck]edastic\w*|unequal variances?")


def _clause(chain: Chain) -> str:
    """The words that lead up to a chain, since the last comma or "then"."""
    text = chain.lead if chain.follows else f"{_sentence(chain)} {chain.lead}"
    return _CLAUSE_END.split(re.split(r",\s(?=.*\w)", text.rstrip(" ,:\n"), flags=re.DOTALL)[-1])[
        -1
    ]


def _sentence(chain: Chain) -> str:
    return _SENTENCE_END.split(chain.formula.context.rstrip()[-400:])[-1]


def is_denied(chain: Chain) -> bool:
    """Whether the author does not assert it: a hypothesis, or an example of a mistake."""
    return bool(_DENIED.search(_clause(chain)) or _DENIED_AFTER.match(chain.trail))


def is_supposed(chain: Chain) -> bool:
    return bool(_SUPPOSED.search(_clause(chain)))


def is_introduced(chain: Chain) -> bool:
    return bool(_INTRODUCED.search(_clause(chain)))


def is_conditional(chain: Chain) -> bool:
    return bool(_CONDITION.match(chain.trail) or _CONSEQUENCE.search(_sentence(chain)))


def is_about_regression(chain: Chain, heading: str) -> bool:
    return bool(
        (_PAIRED.search(chain.text) and not has_general_names(chain))
        or _ONLY_REGRESSION.search(chain.text)
        or _TOPIC.search(f"{heading} {chain.formula.nearby}")
    )


def has_general_names(chain: Chain) -> bool:
    """Whether it uses σ̂, E or the like, as other topics do, and no name that only we use."""
    return bool(_GENERAL.search(chain.text)) and not _ONLY_REGRESSION.search(chain.text)


def is_among_matrices(chain: Chain) -> bool:
    return bool(MATRICES.search(chain.formula.nearby.replace("'", "")))


def is_standardised(chain: Chain, heading: str) -> bool:
    return bool(_STANDARDISED.search(f"{heading} {chain.formula.nearby}"))


def is_about_more_regressors(chain: Chain) -> bool:
    return bool(_MORE_REGRESSORS.search(chain.formula.nearby))


def explanations(chain: Chain, following: Sequence[object]) -> Iterator[Chain]:
    """The definitions after a "where", which the chain before it may need."""
    left, right = chain.sides[0].tree, chain.sides[1].tree
    if isinstance(left, Node) and isinstance(right, Node) and model_equation(left, right):
        return
    for place, later in enumerate(following):
        if not isinstance(later, Chain):
            return
        lead = later.lead if later.follows or later.lead.strip() else later.formula.before
        if not (_AND if place else _WHERE).match(lead):
            return
        if isinstance(later.sides[0].tree, Node) and head(later.sides[0].tree):
            yield later


def special_cases(scheme: Scheme, text: str) -> Iterator[tuple[Case, bool]]:
    """The cases that an author may have moved to, and whether the text says so."""
    model = scheme.regression
    yield Case(scheme.but(errors="normal"), (), "for normal errors"), True
    if _UNEQUAL.search(text):
        yield Case(scheme.but(errors="heteroskedastic"), (), "for unequal variances"), True
    if _WEIGHTED.search(text) and "w" not in scheme.model.formula.split():
        yield Case(scheme.but(weights="w"), (), "for weighted least squares"), True
    if origin := scheme.through_origin():
        yield Case(origin, (), "without an intercept"), bool(_ORIGIN.search(text))
    for constant in dict.fromkeys(map(scheme.intercept_only, (0, -1))):
        if (said := bool(_CONSTANT.search(text))) or model.intercept:
            yield Case(constant, (), "with only an intercept"), said
    if not model.regressors:
        return
    if _NULL.search(text[-_CLOSE:]):
        slopes = tuple(
            Relation(slope, "=", ZERO) for slope in model.coefficients[model.intercept :]
        )
        yield Case(scheme, slopes, "under the null hypothesis"), True
    variables = (*model.regressors, model.y)
    centred = tuple(Relation(mean(variable), "=", ZERO) for variable in variables)
    said = bool(_CENTRED.search(text) or _ZERO_MEAN.search(text))
    yield Case(scheme, centred[:-1], "for a centred regressor"), said
    yield Case(scheme, centred, "for centred data"), said
