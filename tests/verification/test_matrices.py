"""Claims about matrices, from their LaTeX to their verdicts.

matrix_claims.tsv was labelled by brute force. matrix_course.tsv and matrix_limits.tsv are
model-labelled, and mark as "open" the claims that are not decided.
"""

import csv
import json
import random
import re
import subprocess
import sys
from collections import Counter
from decimal import Decimal
from itertools import islice
from pathlib import Path

import numpy as np
import pytest
import sympy

from symreg import Model, SymregError
from symreg.kernel.matrices.problem import MatrixProblem
from symreg.kernel.matrices.ruling import refute
from symreg.names.matrices import ShapeMismatch, read_matrix_claim, read_matrix_term
from symreg.notation.latex import latex
from symreg.notation.symbolic import to_sympy
from symreg.notation.unicode import unicode
from symreg.search.matrices.examples import Examples
from symreg.verification.matrices import is_matrix_claim, verify_matrices
from symreg.verification.matrix_decision import decide

STATUS = {"true": "proved", "false": "refuted", "open": "undecided"}


def read(name):
    with open(Path(__file__).with_name(name), encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def arguments(row):
    given = [each.strip() for each in row["given"].split(";;") if each.strip()]
    return [row["claim"], *given], Model(row["model"], row["errors"])


def verify(*sources, model=None):
    return verify_matrices(sources, model and Model(model))


ROWS = read("matrix_claims.tsv") + read("matrix_course.tsv") + read("matrix_limits.tsv")


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row["claim"][:50])
def test_a_claim_gets_its_verdict(row):
    if row["truth"] == "shape":
        with pytest.raises(ShapeMismatch, match=r" is \S+ × "):
            verify_matrices(*arguments(row))
    else:
        assert verify_matrices(*arguments(row)).status == STATUS[row["truth"]]


@pytest.mark.parametrize("printer", [latex, unicode])
def test_what_is_printed_reads_back(printer):
    rows = [row for row in ROWS if row["truth"] != "shape"][::3]
    for (claim, *given), model in map(arguments, rows):
        (link,) = read_matrix_claim([claim, *given], model).links
        (again,) = read_matrix_claim([printer(link), *given], model).links
        assert printer(again) == printer(link)
    assert len(rows) > 150


SLIPS = [(" - ", " + "), (r" \+ ", " - "), (r"\^\{-1\}", ""), ("H", "M"), ("_1", "_2"), ("'", "")]


def test_no_slip_is_both_proved_and_refuted():
    rng, statuses = random.Random(0), Counter()
    rows = [row for row in ROWS if row["truth"] == "true" and row["model"] == "y ~ ."]
    for row in rng.sample([row for row in rows if " = " in row["claim"]], 60):
        (written, *given), model = arguments(row)
        for pattern, replacement in rng.sample(SLIPS, 3):
            if (slipped := re.sub(pattern, replacement, written, count=1)) == written:
                continue
            try:
                claim = read_matrix_claim([slipped, *given], model)
            except SymregError:
                continue
            problem = MatrixProblem(claim.links[0], claim.setting, claim.given)
            statuses[status := decide(problem).status] += 1
            if status == "proved":
                assert not any(refute(problem, each) for each in islice(Examples(problem), 8))
    assert statuses["refuted"] >= 15
    assert statuses["undecided"] <= statuses.total() // 20


def test_a_refutation_shows_integer_matrices_on_which_numpy_agrees():
    verdict = verify(r"\hat\beta = (X'X) X'y")
    found = verdict.counterexample
    x, y = np.array(found.data["X"]), np.array(found.data["y"])
    assert x.dtype.kind == y.dtype.kind == "i"
    assert np.allclose(np.array(found.left, float), np.linalg.lstsq(x, y)[0])
    assert found.right == tuple(x.T @ x @ x.T @ y)
    assert json.loads(json.dumps(verdict.as_json()))["counterexample"]["data"]["X"] == x.tolist()


def test_a_proof_lists_what_it_uses():
    verdict = verify(r"Var(C y) \succeq Var(\hat\beta)", "C X = I")
    assert verdict.conditions == ("det(X′X) ≠ 0",)
    assert "the errors have equal variances" in verdict.assumptions
    assert verdict.shapes["C"] == "k × n"
    assert "y ~ ." in repr(verdict)
    assert verify(r"\iota' e = 0").assumptions == ("X has a column of ones",)
    assert verify(r"\iota' H e = 0").assumptions == ()
    assert verify(r"E[\hat\beta] = \beta").assumptions == (
        "the model is right and the errors have mean zero",
    )


def test_a_law_cites_its_theorem():
    verdict = verify(r"e'e / \sigma^2 \sim \chi^2_{n-k}", r"\epsilon \sim N(0, \sigma^2 I)")
    assert verdict.citations == ("Cochran's theorem",)


def test_what_has_no_inverse_is_not_proved():
    assert verify("M^{-1} M = I").status == "undecided"


@pytest.mark.parametrize(
    ("sources", "message"),
    [
        ([r"\hat\beta = (X'X)^{-1} X y"], "X is n × k and y is n × 1"),
        ([r"S(b) = e'e"], "no known function"),
        ([r"Var(b) = \sigma^2 (X'X)^{-1}"], "nothing here is random"),
        ([r"E(\hat\beta - \beta)(\hat\beta - \beta)' = 0"], "how far"),
        ([r"tr(X'X)^{-1} = k"], "inside the trace"),
        ([r"\tilde\beta' \beta = 0"], "define it"),
        ([r"rank(X'X) = k"], "not a name"),
        ([r"i'e = 0"], "only in a subscript"),
        ([r"\|A\|^2 = tr(A'A)"], "a norm"),
        ([r"\frac{\partial}{\partial A} tr(A B) = B'"], "a derivative"),
        ([r"Var(e) = M", r"Var(\epsilon_i) = w_i"], "cannot change the model"),
        ([r"\|e\|_1 = \|e\|"], "Euclidean"),
        ([r"(X'X)_{jj}^{-1} \ge 0"], "on the matrix or on its entry"),
        ([r"A^{-1}_{jj} = a'a"], "on the matrix or on its entry"),
        ([r"\sum_{t=1}^{T} e_t^2 = e'e"], "a sum runs to n"),
        ([r"\Sigma x_i x_i' = X'X"], "a sum or a matrix"),
        ([r"Var(Cy) \succeq Var(\hat\beta)", r"E[Cy] = \beta"], "one β only"),
        ([r"plim \hat\beta = \beta", r"X'e \xrightarrow{d} N(0, V)"], "cannot be a hypothesis"),
        ([r"plim^2 X'X = 0"], "takes no power"),
        ([r"plim X'Z / n = Q_{XZ}", r"plim Z'X / n = Q_{ZX}"], "say what Q_{XZ} is"),
    ],
)
def test_what_could_be_misread_is_refused(sources, message):
    with pytest.raises(SymregError, match=message):
        verify(*sources)


@pytest.mark.parametrize(
    ("sources", "expected"),
    [
        *(([claim], True) for claim in ("H^2 = H", "MX = 0", r"E[\hat\beta] = \beta", "tr(A) = 1")),
        *(([claim], False) for claim in (r"\sum (x_i - M)^2 \ge S_{xx}", "M + 1 = 1 + M")),
        ([r"M \bar x = S_{xx}"], False),
        ([r"MSE = SSE"], False),
        (["H^2 = 4", "H = 2"], False),
        ([r"E[\hat\beta_1] = \beta_1"], False),
        (["A B = B A", r"A \in \mathbb{R}^{n \times n}"], True),
    ],
)
def test_which_claims_are_about_matrices(sources, expected):
    assert is_matrix_claim(sources, None) is expected


def test_under_a_named_model_a_lone_capital_is_a_constant():
    assert not is_matrix_claim(["H^2 = H"], Model("y ~ x"))
    assert is_matrix_claim(["H'H = H"], Model("y ~ x"))
    assert is_matrix_claim(["H^2 = H"], Model("y ~ ."))


def test_a_verdict_shows_the_loewner_order_between_matrices_only():
    assert "H ⪰ 0" in repr(verify(r"H \ge 0"))
    assert "y′H y ≥ 0" in repr(verify(r"y'Hy \ge 0"))


def test_a_refutation_shows_only_digits_that_are_right():
    found = verify(r"\sqrt{2} + 10^{34} 10^{34} - 10^{34} 10^{34} = y'y").counterexample
    assert found.left == round(Decimal(2).sqrt(), -found.left.as_tuple().exponent)


def test_every_listed_claim_is_taken_for_matrices():
    assert [row["claim"] for row in ROWS if not is_matrix_claim(*arguments(row))] == []


def test_no_scalar_claim_of_the_course_is_taken_for_matrices():
    rows = read("claims.tsv") + read("course_claims.tsv")
    assert [row["claim"] for row in rows if is_matrix_claim([row["claim"]], None)] == []


def test_matrices_need_neither_sympy_nor_numpy_and_scalars_no_matrices():
    program = (
        "import sys; from symreg.verification.matrices import *\n"
        "assert not is_matrix_claim(['SST = SSE + SSR'], None)\n"
        "assert 'symreg.kernel.matrices.proof' not in sys.modules\n"
        "assert verify_matrices(['H^2 = H'], None)\n"
        "assert {'sympy', 'numpy'}.isdisjoint(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


def test_sympy_goes_in_and_comes_out():
    n, k = sympy.symbols("n k")
    x, y = sympy.MatrixSymbol("X", n, k), sympy.MatrixSymbol("y", n, 1)
    a, b = (sympy.MatrixSymbol(name, k, k) for name in "AB")
    estimate = sympy.MatrixSymbol("betahat", k, 1)
    claims = {
        sympy.Eq(estimate, (x.T * x).I * x.T * y, evaluate=False): "proved",
        sympy.Eq(sympy.Trace(x * (x.T * x).I * x.T), k, evaluate=False): "proved",
        sympy.Eq(a * b, b * a, evaluate=False): "refuted",
    }
    for claim, status in claims.items():
        assert is_matrix_claim([claim], None)
        assert verify(claim).status == status
    values = {x: sympy.Matrix([[1, 0], [1, 1], [1, 3]]), y: sympy.Matrix([1, 0, 4])}
    squares = to_sympy(read_matrix_term("SSR", Model("y ~ ."))[0])
    residual = values[y] - values[x] * values[x].solve_least_squares(values[y])
    assert squares.xreplace(values).doit() == residual.dot(residual)


def test_a_mangled_claim_gets_a_verdict_or_a_refusal():
    rng, read_through = random.Random(0), 0
    for row in rng.sample(ROWS, 400):
        sources, model = arguments(row)
        at = rng.randrange(len(sources))
        pieces = re.findall(r"\\[a-zA-Z]+ ?|.", sources[at])
        pieces[rng.randrange(len(pieces))] = rng.choice([*pieces, "", "'", "_i", "^2", "0", ","])
        sources[at] = "".join(pieces)
        try:
            unicode(read_matrix_claim(sources, model).links[0])
            read_through += 1
        except SymregError:
            continue
    assert read_through > 40
