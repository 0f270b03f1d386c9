"""Regressors that are 0 or 1, whose estimates compare the means of groups."""

from typing import NamedTuple

from symreg.derivations.derivation import Derivation
from symreg.derivations.topic import topic
from symreg.derivations.topics.common import i, summed
from symreg.derivations.topics.further.models import interaction, plain_line
from symreg.derivations.topics.least_squares import normal_equations, ols_estimates
from symreg.kernel.terms import (
    ONE,
    ZERO,
    Add,
    Collection,
    Element,
    N,
    Name,
    Named,
    Relation,
    Term,
    add,
)
from symreg.model.estimators import Estimator


class Group(NamedTuple):
    """The observations at which `indicator` is 1."""

    label: str
    indicator: Term

    def size(self, m: Estimator) -> Named:
        return Named(Name("n", sub=self.label), m.total(self.indicator), gloss="size of a group")

    def mean(self, m: Estimator, of: Term, letter: str) -> Named:
        """`letter` stands for a variable whose own name is longer."""
        base = of.name.base if isinstance(of, Element) and len(of.name.base) == 1 else letter
        value = summed(m, self.indicator, of) / self.size(m)
        return Named(Name(base, "bar", self.label), value, gloss="mean of a group")


def groups(dummy: Term) -> tuple[Group, Group]:
    return Group("0", 1 - dummy), Group("1", dummy)


def is_binary(variable: Term) -> Relation:
    return Relation(variable[i], "∈", Collection((ZERO, ONE)))


def pool_the_means(proof: Derivation, dummy: Term, of: Term, letter: str) -> None:
    m = proof.regression
    (n0, mean0), (n1, mean1) = ((g.size(m), g.mean(m, of, letter)) for g in groups(dummy))
    proof.start(m.mean(of)).step((n0 * mean0 + n1 * mean1) / N, "add up each group").number()
    proof.start(m.cross(dummy, of))
    proof.step(summed(m, dummy, m.centred(of)), "it is enough to centre one factor")
    proof.step(n1 * (mean1 - m.mean(of)), "only group 1 contributes")
    proof.step(
        n1 * (N * mean1 - n0 * mean0 - n1 * mean1) / N, ("put in the mean", proof.refer(m.mean(of)))
    )
    proof.step(n0 * n1 / N * (mean1 - mean0), ("the sizes add up to ", N)).number()


@topic("A binary regressor compares two means")
def difference_of_means(proof: Derivation) -> None:
    m = plain_line(proof)
    (x,), y, (intercept, slope), S = m.regressors, m.y, m.estimates, m.cross
    (n0, mean0), (n1, mean1) = ((g.size(m), g.mean(m, y, "y")) for g in groups(x))
    with proof.supposing(is_binary(x)):
        proof.say("Each observation is then in group 0 or in group 1. Neither may be empty.")
        proof.define(n0, n1, mean0, mean1)
        proof.state(
            "The slope is the difference between the mean responses of the two groups, and the "
            "intercept is the mean of group 0."
        )
        pool_the_means(proof, x, y, "y")
        proof.start(S(x, x)).step(m.total(x**2) - N * m.mean(x) ** 2, "expand the square")
        proof.step(n1 - n1**2 / N, "0 and 1 are their own squares")
        proof.step(n0 * n1 / N, ("the sizes add up to ", N)).number()
        proof.start(slope).step(slope.value, ("the slope", ols_estimates.used_by(proof, slope)))
        proof.step(mean1 - mean0, ("divide the sums", proof.refer(S(x, y), S(x, x)))).conclude()
        by = ols_estimates.used_by(proof, intercept)
        proof.start(intercept).step(intercept.value, ("the intercept", by))
        proof.step((n0 * mean0 + n1 * mean1) / N - (mean1 - mean0) * (n1 / N), "put in each part")
        proof.step((n0 + n1) * mean0 / N, ("the terms in ", mean1, " cancel"))
        proof.step(mean0, ("the sizes add up to ", N)).conclude()
    proof.interpret(
        "The fitted value of each observation is the mean of its group. To compare two means is "
        "to run a regression, and so all that we know of a slope applies to their difference."
    )


@topic("Difference in differences")
def difference_in_differences(proof: Derivation) -> None:
    by = normal_equations.used_by(proof)
    m = interaction(proof)
    (x, z, _), b, e = m.regressors, m.estimates, m.residual
    cells = [
        Group(g.label + h.label, g.indicator * h.indicator) for g in groups(x) for h in groups(z)
    ]
    means = [cell.mean(m, m.y, "y") for cell in cells]
    heights = [b[0], b[0] + b[2], b[0] + b[1], add(b)]
    one, by_x, by_z, by_both = (summed(m, each, e) for each in m.columns)
    residuals = [one - by_x - by_z + by_both, by_z - by_both, by_x - by_both]
    with proof.supposing(is_binary(x), is_binary(z)):
        proof.say(
            ("Let ", x[i], " be 1 for those who are to be treated, and let ", z[i], " be 1 after "),
            "the treatment begins. That makes four groups, none of which may be empty. Label each ",
            ("by its value of ", x[i], " and then of ", z[i], ". For the treated beforehand,"),
        )
        proof.define(cells[2].size(m), means[2])
        proof.state(
            "The estimate for the product is the change in the mean of the treated, less the "
            "change in the mean of the others."
        )
        proof.say(
            ("By the normal equations", by, ", the residuals add up to zero, and so do their "),
            "products with each regressor. The last of these sums is that of the residuals in "
            "group 11, and the other three groups follow.",
        )
        for cell, expanded in zip(cells[:-1], residuals, strict=True):
            proof.start(summed(m, cell.indicator, e)).step(expanded, "multiply out")
            proof.step(ZERO, "each sum is zero")
        proof.say(
            "All the members of a group have the same fitted value. As their residuals average "
            "zero, that value is their mean response."
        )
        for cell, mean, height in zip(cells, means, heights, strict=True):
            at = (x[i], f" is {cell.label[0]} and ", z[i], f" is {cell.label[1]}")
            proof.start(mean).step(height, ("the fitted value where ", at))
        proof.say("Now take the two changes, and subtract one from the other.")
        treated, others = means[3] - means[2], means[1] - means[0]
        proof.start(treated).step(b[2] + b[3], "the change for the treated")
        proof.start(others).step(b[2], "the change for the others")
        proof.start(b[3]).step(Add((treated, -others)), "subtract").conclude()
    proof.interpret(
        "The first subtraction removes any lasting gap between the treated and the others, and "
        "the second any change that they share. What is left estimates the effect of the "
        "treatment if, without it, both would have changed alike. The four means cannot "
        "test that."
    )
