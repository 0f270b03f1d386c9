"""Every law and cited conclusion of the catalogue is tested on seeded simulated samples."""

import operator

import numpy as np
import pytest
from scipy import stats

from symreg import Model
from symreg.derivations import theorems
from symreg.derivations.api import derive
from symreg.derivations.steps import Citation, Independence, Probability
from symreg.kernel import terms as t
from symreg.kernel.setting import Assumption
from symreg.kernel.theorems import Theorem
from symreg.model.regression import regression

SAMPLES, SMALL, LARGE, LEVEL = 4000, 15, 400, 0.05
COMPARISONS = {"<": operator.lt, "<=": operator.le, ">=": operator.ge}
FUNCTIONS = {"sqrt": np.sqrt, "abs": np.abs, "ln": np.log, "exp": np.exp}
FAMILIES = {
    "normal": lambda mean, variance: stats.norm(mean, np.sqrt(variance)),
    "chi-squared": stats.chi2,
    "t": stats.t,
    "F": stats.f,
}
BOUNDS = {1: (1.077, 1.361), 2: (0.946, 1.543)}  # Durbin and Watson's table: n = 15, 5%
MODELS = [Model(), Model("y ~ 0 + x"), Model("y ~ x + z"), Model(weights="w")]


class Simulation:
    """Many samples at once. Position 0 of each sequence is a new observation."""

    def __init__(self, model, citation, n, normal):
        rng = np.random.default_rng(2024)
        m = regression(model)
        self.known, self.definitions = {}, {}
        self.sequences = {t.Name(name): rng.uniform(0.5, 3, n + 1) for name in "xzw"}
        self.constants = {
            t.N: n,
            t.PI: np.pi,
            **dict(zip(m.coefficients, (1.5, -2, 0.7), strict=False)),
        }
        d_lower, d_upper = BOUNDS[len(m.regressors)]
        for name, value in {
            ("σ", ""): 2.0,
            ("α", ""): LEVEL,
            ("δ", ""): 3.0,
            ("t", "c"): stats.t.isf(LEVEL / 2, n - m.p),
            ("d", "L"): d_lower,
            ("d", "U"): d_upper,
            **{(name, "0"): self.sequences[t.Name(name)][0] for name in "xz"},
        }.items():
            self.constants[t.Symbol(t.Name(name[0], sub=name[1]))] = value
        for given in citation.given:
            if isinstance(given.left, t.Element):
                self.definitions[given.left.name] = given
            else:
                self.constants[given.left] = self.value(given.right)
        shape = (n + 1, SAMPLES)
        errors = rng.normal(size=shape) if normal else rng.uniform(-(3**0.5), 3**0.5, shape)
        self.sequences[m.y.name] = [
            self.value(m.setting.mean[k]) + self.value(m.setting.variance[k]) ** 0.5 * error
            for k, error in enumerate(errors)
        ]

    def value(self, term, **indices):
        key = (term, *sorted((i.letter, indices.get(i.letter)) for i in term.free))
        if key not in self.known:
            self.known[key] = self.compute(term, indices)
        return self.known[key]

    def compute(self, term, indices):
        def of(part):
            return self.value(part, **indices)

        match term:
            case t.Number(value):
                return float(value)
            case t.Symbol():
                return self.constants[term]
            case t.Index(letter):
                return indices.get(letter, 1 if letter else 0)
            case t.Element(name, position) if name in self.definitions:
                return self.value(self.definitions[name].right, i=int(of(position)))
            case t.Element(name, position):
                return self.sequences[name][int(of(position))]
            case t.Named(value=value):
                return of(value)
            case t.Add(terms):
                return sum(map(of, terms))
            case t.Neg(operand):
                return -of(operand)
            case t.Mul((first, *rest)):
                return of(first) * of(t.multiply(*rest))
            case t.Div(numerator, denominator):
                return of(numerator) / of(denominator)
            case t.Pow(base, exponent):
                return of(base) ** of(exponent)
            case t.Call(function, operand):
                return FUNCTIONS[function](of(operand))
            case t.Moment("Var", (operand,)):
                return np.var(of(operand))
            case t.Sum(index, body, lower, upper):
                places = range(int(of(lower)), int(of(upper)) + 1)
                return sum(self.value(body, **{**indices, index.letter: k}) for k in places)
        raise AssertionError(f"cannot simulate {term}")

    def agrees_with(self, conclusion):
        match conclusion:
            case t.Relation(statistic, relation, t.Distribution(family, parameters)):
                law = FAMILIES[family](*map(self.value, parameters))
                distance = stats.kstest(self.value(statistic), law.cdf).statistic
                return distance < (0.04 if relation == "→d" else 0.03)
            case Independence(first, second):
                sides = [
                    stats.rankdata(self.value(side)) * 4 // (SAMPLES + 1)
                    for side in (first, second)
                ]
                return (
                    stats.chi2_contingency(stats.contingency.crosstab(*sides).count).pvalue > 1e-4
                )
            case Probability(event, relation, bound):
                happens = [
                    COMPARISONS[link.operator](self.value(link.left), self.value(link.right))
                    for link in event
                ]
                excess = np.all(happens, axis=0).mean() - self.value(bound)
                return {"=": abs(excess), "<=": excess, ">=": -excess}[relation] < 0.012


@pytest.mark.parametrize("model", MODELS, ids=lambda model: f"{model.formula} {model.weights}")
def test_each_cited_conclusion_is_borne_out(model):
    tested = 0
    for section in derive("all", model).used:
        normal = Assumption.NORMAL.value in section.assumptions
        proved = [
            Citation(step.theorems[0], (step.relation,), step.given)
            for step in section.steps
            if step.relation.operator == "∼"
        ]
        for citation in (*section.citations, *proved):
            limiting = any(getattr(each, "operator", "") == "→d" for each in citation.conclusions)
            if section.name == "white-test" and "z" in model.formula:
                continue  # its estimates have no closed form to simulate
            if limiting:
                normal = Assumption.NORMAL in citation.theorem.assumptions
            simulation = Simulation(model, citation, LARGE if limiting else SMALL, normal)
            for conclusion in citation.conclusions:
                assert simulation.agrees_with(conclusion), (section.name, citation.theorem.name)
                tested += 1
    assert tested >= 15


def test_the_simulation_rejects_a_wrong_law():
    (citation,) = derive("t-test").citations
    law = citation.conclusions[-1]
    simulation = Simulation(Model(), citation, SMALL, normal=True)
    assert simulation.agrees_with(law)
    assert not simulation.agrees_with(
        t.Relation(law.left, "∼", t.Distribution("t", (t.as_term(2),)))
    )
    assert not simulation.agrees_with(Independence(*regression(Model()).estimates))


def test_every_theorem_is_cited_somewhere():
    listed = {each for each in vars(theorems).values() if isinstance(each, Theorem)}
    assert {*derive("all").cited, *derive("white-test", Model(weights="w")).cited} >= listed
