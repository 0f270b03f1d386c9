"""Formulas with matrices on arrays. The oracle is NumPy, with every matrix written out."""

import csv
import random
import re
import subprocess
import sys
import tracemalloc
from collections import Counter
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
import sympy
from numpy.linalg import inv
from numpy.testing import assert_allclose
from scipy.linalg import sqrtm

import symreg
from symreg.data.arrays import as_column
from symreg.data.columns import Column
from symreg.errors import LimitError, SymregError
from symreg.evaluation.matrices import evaluate_matrices, is_matrix_formula, lambdify_matrices
from symreg.evaluation.matrix_program import MatrixProgram
from symreg.names.matrices import read_matrix_claim

ANY = symreg.Model("y ~ .")
SANDWICH = r"(X'X)^{-1} (\sum_i e_i^2 x_i x_i') (X'X)^{-1}"


def sample(n, k=3, seed=0):
    generator = np.random.default_rng(seed)
    design = np.column_stack([np.ones(n), generator.normal(size=(n, k - 1))])
    return design, design @ np.arange(1, k + 1) + generator.normal(size=n)


def value(formula, given=(), exact=False, **arguments):
    return evaluate_matrices(formula, ANY, {}, arguments, given, exact)


n = 12
X, y = sample(n)
Z, w = sample(n, 4, seed=1)
EYE, V, OMEGA = np.eye(n), inv(X.T @ X), 0.5 ** abs(np.subtract.outer(range(n), range(n)))
H, P_Z, b = X @ V @ X.T, Z @ inv(Z.T @ Z) @ Z.T, V @ X.T @ y
M, M_1, R = EYE - H, EYE - 1 / n, np.array([[0, 1, -1], [1, 0, 2]])
e, h, GLS = M @ y, np.diag(H), inv(X.T @ inv(OMEGA) @ X)
DELETED = [np.linalg.lstsq(np.delete(X, i, 0), np.delete(y, i)) for i in range(n)]
BETA = np.array([1, 2, 3])
LETTERS = {"X": X, "y": y, "Z": Z, "R": R, "r": [1, 2], "b": BETA + 1, "beta": BETA}
LETTERS |= {"Omega": OMEGA, "sigma": 2, "lambda_": 3, "k_1": 2}


@pytest.mark.parametrize("exact", [False, True])
@pytest.mark.parametrize(
    ("formula", "arguments", "expected"),
    [
        (r"\hat\beta", {}, b),
        ("tr(H)", {}, 3.0),
        ("y'My", {}, e @ e),
        ("M", {}, M),
        ("M y", {}, e),
        ("y'X", {}, y @ X),
        ("X'e", {}, np.zeros(3)),
        (r"\|X'e\|", {}, 0.0),
        ("h_{ii}", {}, h),
        ("h_{ij}", {}, H),
        ("[M]_{ii}", {}, 1 - h),
        ("[H X]_{ji}", {}, X.T),
        ("x_i", {}, X),
        ("e_2", {}, e[1]),
        (r"\bar x", {}, X.mean(0)),
        ("R^2", {}, 1 - e @ e / (y @ M_1 @ y)),
        ("X_2' M_1 X_2", {"k_1": 1}, X[:, 1:].T @ M_1 @ X[:, 1:]),
        (SANDWICH, {}, V @ X.T @ np.diag(e**2) @ X @ V),
        (r"\sum_i \frac{e_i^2}{(1 - h_{ii})^2} x_i x_i'", {}, X.T * (e / (1 - h)) ** 2 @ X),
        (r"\sum_{i=2}^{n-1} x_i y_i", {}, X[1:-1].T @ y[1:-1]),
        (r"\sum_j h_{ij}^2", {}, h),
        (r"\sum_{j \ne i} h_{ij} y_j", {}, H @ y - h * y),
        (r"\sum_i \sum_j h_{ij}^4", {}, (H**4).sum()),
        (r"\sum_i X'y", {}, n * X.T @ y),
        (r"\hat\beta_{(i)}", {}, [fit[0] for fit in DELETED]),
        ("SSR_{(i)}", {}, [fit[1][0] for fit in DELETED]),
        (r"\hat y_{i(i)}", {}, [row @ fit[0] for row, fit in zip(X, DELETED, strict=True)]),
        ("X_{(i)}' y_{(i)}", {}, X.T @ y - X * y[:, None]),
        (r"R \hat\beta - r", {"R": R, "r": [1, 2]}, R @ b - [1, 2]),
        (r"R \hat\beta - r", {"R": R[0], "r": 1}, R[:1] @ b - 1),
        (r"(X' P_Z X)^{-1} X' P_Z y", {"Z": Z}, inv(X.T @ P_Z @ X) @ X.T @ P_Z @ y),
        (r"(X' \Omega^{-1} X)^{-1}", {"Omega": OMEGA}, GLS),
        (r"\Omega^{-1/2} y", {"Ω": OMEGA}, inv(sqrtm(OMEGA)) @ y),
        (r"\Omega^{-1/2} y", {"Omega": np.diag(w**2)}, y / abs(w)),
        (r"(X'X + \lambda I)^{-1} X'y", {"lambda_": 2}, inv(X.T @ X + 2 * np.eye(3)) @ X.T @ y),
        (r"(XX' + \lambda I)^{-1} y", {"lambda": 2}, inv(X @ X.T + 2 * EYE) @ y),
        ("det(I + XX') + det(H)", {}, np.linalg.det(EYE + X @ X.T)),
        (r"\ln det(X'X) + \pi", {}, np.linalg.slogdet(X.T @ X)[1] + np.pi),
        (r"(y'y)^{1/3} (X'X)^0", {}, (y @ y) ** (1 / 3) * np.eye(3)),
        (r"\begin{bmatrix} X'X & X'y \\ y'X & y'y \end{bmatrix}", {}, np.c_[X, y].T @ np.c_[X, y]),
        (r"Var(\hat\beta)", {"sigma": 2}, 4 * V),
        ("Var(e_i)", {"sigma": 2}, 4 * (1 - h)),
        (r"Cov(\hat\beta, e)", {}, np.zeros((3, n))),
        ("E[e'e]", {"sigma": 2}, 4.0 * (n - 3)),
        ("E[y'y]", {"sigma": 2, "beta": BETA}, BETA @ X.T @ X @ BETA + 4 * n),
        (r"E[\sum_i e_i^2 x_i x_i']", {"sigma": 1}, X.T * (1 - h) @ X),
        (r"SE(\hat\beta_j)", {}, np.sqrt(e @ e / (n - 3) * np.diag(V))),
        (r"\frac{\partial}{\partial b} \|y - Xb\|^2", {"b": BETA}, 2 * X.T @ (X @ BETA - y)),
    ],
    ids=lambda part: part if isinstance(part, str) else "",
)
def test_a_formula_agrees_with_numpy(formula, arguments, expected, exact):
    found = value(formula, exact=exact, X=X, y=y, **arguments)
    assert isinstance(found, np.ndarray if np.ndim(expected) else float | Fraction)
    assert_allclose(np.asarray(found, float), expected, 1e-9, 1e-13, strict=True)


def test_hypotheses_define_names_and_change_the_errors():
    given = [
        r"Var(\epsilon) = \sigma^2 \Omega",
        r"\Omega \succ 0",
        r"\tilde\beta = (X' \Omega^{-1} X)^{-1} X' \Omega^{-1} y",
    ]
    arguments = {"X": X, "Omega": OMEGA, "sigma": 3}
    assert_allclose(value(r"Var(\tilde\beta)", given, **arguments), 9 * GLS)
    assert_allclose(value(r"Var(\hat\beta)", given, **arguments), 9 * V @ X.T @ OMEGA @ X @ V)


def test_moments_follow_the_models_errors():
    unequal, normal = (symreg.Model("y ~ .", errors) for errors in ("heteroskedastic", "normal"))
    found = lambdify_matrices(r"Var(\hat\beta)", unequal)(X=X, sigma=w)
    assert_allclose(found, V @ X.T @ np.diag(w**2) @ X @ V)
    assert lambdify_matrices("Var(e'e)", normal)(X=X, sigma=2) == 2 * (n - 3) * 16


def test_a_named_model_takes_its_columns_or_its_matrices():
    model, x = symreg.Model("log(v) ~ x + I(x^2)"), X[:, 1]
    design = np.vander(x, 3, increasing=True)
    function = lambdify_matrices(r"\hat\beta", model)
    assert_allclose(function(x=x, v=np.exp(y)), np.linalg.lstsq(design, y)[0])
    assert_allclose(function(X=design, y=y), np.linalg.lstsq(design, y)[0])
    line = lambdify_matrices(r"x' M_0 y / S_{xx} - \hat\beta_0", symreg.Model("y ~ x"))
    assert_allclose(line(x=x, y=y), np.polyfit(x, y, 1) @ [1, -1])


def test_sympys_matrices_are_read():
    rows, columns = sympy.symbols("n k")
    design, response = sympy.MatrixSymbol("X", rows, columns), sympy.MatrixSymbol("y", rows, 1)
    assert_allclose(lambdify_matrices((design.T * design).I * design.T * response)(X=X, y=y), b)


def test_exact_results_are_fractions_of_the_decimals_that_were_typed():
    data = {"X": [[1, 0.1], [1, 0.2], [1, 0.4]], "y": [1, 3, 4]}
    assert value(r"\hat\beta", exact=True, **data).tolist() == [Fraction(1, 2), Fraction(65, 7)]
    assert value(r"\hat\sigma^2", exact=True, **data) == Fraction(9, 14)
    assert value(r"\|y\|", exact=True, **data) == pytest.approx(26**0.5, rel=1e-15)


class Formulas:
    """Random formulas of a given shape, each with its value."""

    def __init__(self, seed, design, response):
        self.random, self.sizes = random.Random(seed), dict(zip("nk", design.shape, strict=True))
        self.sizes["1"], rows = 1, len(design)
        hat = design @ np.linalg.pinv(design)
        self.leaves = {
            "nk": [("X", design)],
            "n1": [("y", response[:, None]), (r"\iota", np.ones((rows, 1)))],
            "nn": [("H", hat), ("M", np.eye(rows) - hat), ("I_n", np.eye(rows))],
            "kk": [("I_k", np.eye(self.sizes["k"])), ("(X'X)", design.T @ design)],
            "k1": [(r"\hat\beta", np.linalg.pinv(design) @ response[:, None])],
            "11": [("2", np.array([[2.0]])), ("n", np.array([[float(rows)]]))],
        }

    def make(self, shape, depth):
        rows, columns = shape
        kind = self.random.choice("**+-'/tis") if depth else "leaf"
        if kind == "leaf" and shape in self.leaves:
            return self.random.choice(self.leaves[shape])
        if kind in ("leaf", "'") and shape != "11":
            text, matrix = self.make(columns + rows, max(depth - 1, 0))
            return f"({text})'", matrix.T
        inner = self.random.choice("nk1")
        if kind == "t" and shape == "11":
            text, matrix = self.make(inner * 2, depth - 1)
            return f"(tr({text}))", np.trace(matrix).reshape(1, 1)
        if kind == "i" and rows == columns != "1":
            text, matrix = self.make(rows + inner, depth - 1)
            shifted = matrix @ matrix.T + np.eye(len(matrix))
            return f"((({text}) ({text})' + I_{rows})^{{-1}})", inv(shifted)
        if kind == "s" and "1" not in shape:
            (u, left), (v, right) = self.make(f"{rows}k", depth - 1), self.make(f"k{columns}", 0)
            design, response = self.leaves["nk"][0][1], self.leaves["n1"][0][1]
            middle = design.T @ (response * design)
            return rf"(\sum_i y_i ({u}) x_i x_i' ({v}))", left @ middle @ right
        if kind == "/":
            (u, top), (v, bottom) = self.make(shape, depth - 1), self.make("11", depth - 1)
            return rf"(\frac{{{u}}}{{1 + ({v})^2}})", top / (1 + bottom**2)
        if kind in "+-":
            (u, left), (v, right) = self.make(shape, depth - 1), self.make(shape, depth - 1)
            return f"({u} {kind} {v})", left + right if kind == "+" else left - right
        (u, left), (v, right) = (self.make(s, depth - 1) for s in (rows + inner, inner + columns))
        return f"(({u}) ({v}))", left @ right


def random_cases(seeds):
    for seed in seeds:
        design, response = (each.round(1) for each in sample(9, 2 + seed % 2, seed))
        formulas = Formulas(seed, design, response)
        shape = "".join(formulas.random.choices("nk1", k=2))
        yield *formulas.make(shape, 3), design, response


def test_random_formulas_agree_with_numpy():
    compared = Counter()
    for text, expected, design, response in random_cases(range(250)):
        for exact in (False, True):
            found = np.asarray(value(text, exact=exact, X=design, y=response), float)
            slack = 1e-7 * max(abs(expected).max(), 1)
            assert_allclose(found, expected.squeeze(), 0, slack, err_msg=text, strict=True)
            compared[found.ndim] += bool(found.any())
    assert min(compared[axes] for axes in range(3)) > 20


def test_floats_have_the_digits_of_fractions_however_badly_x_is_conditioned():
    compared = 0
    for number, (text, _, design, response) in enumerate(random_cases(range(250, 370))):
        design[:, 1] += 10 ** (number % 12)
        data = {"X": np.rint(10 * design), "y": np.rint(10 * response)}
        found, exact = value(text, **data), np.asarray(value(text, exact=True, **data), float)
        assert_allclose(found, exact, 1e-10, err_msg=text)
        compared += np.count_nonzero(exact)
    assert compared > 1000


def gap_of(row, exact):
    """Left less right of a claim, on the sample. None if it needs more, or is no equation."""
    sides = re.split(r" = ", row["claim"])
    given = [each.strip() for each in row["given"].split(";;") if each.strip()]
    if row["model"] != "y ~ ." or len(sides) != 2:
        return None
    model, formula = symreg.Model("y ~ .", row["errors"]), "({}) - ({})".format(*sides)
    try:
        if read_matrix_claim([row["claim"], *given], model).given:
            return None
        needed = MatrixProgram(formula, model, given).keywords
        arguments = {key: LETTERS[key] for key in {"X", "y", *needed} & LETTERS.keys()}
        return np.asarray(evaluate_matrices(formula, model, {}, arguments, given, exact), float)
    except SymregError:
        return None


def test_the_sides_of_a_true_claim_have_the_same_value():
    with open(Path(__file__).parents[1] / "verification/matrix_course.tsv", encoding="utf-8") as f:
        rows = list(csv.DictReader(f, delimiter="\t", quoting=csv.QUOTE_NONE))
    true = [row for row in rows if row["truth"] == "true"]
    gaps = {row["claim"]: gap_of(row, exact=number % 2) for number, row in enumerate(true)}
    assert [claim for claim, gap in gaps.items() if gap is not None and gap.any()] == []
    assert sum(gap is not None for gap in gaps.values()) > 150


@pytest.mark.parametrize(
    ("name", "formula"),
    [
        ("Longley", "y ~ " + " + ".join(f"x{j}" for j in range(1, 7))),
        ("Filip", "y ~ x + " + " + ".join(f"I(x^{j})" for j in range(2, 11))),
    ],
)
def test_nists_hardest_designs(shared, name, formula):
    text = (shared / f"data/nist/{name}.dat").read_text()
    certified = np.array(re.findall(r"^\s+B\d+\s+(\S+)\s+(\S+)", text, re.MULTILINE), float)
    header, *rows = text.rpartition("Data:")[2].strip().splitlines()
    data, model = dict(zip(header.split(), np.loadtxt(rows).T, strict=True)), symreg.Model(formula)
    estimates = lambdify_matrices("(X'X)^{-1} X'y", model)(**data)
    assert_allclose(estimates, symreg.fit(formula, data).params.tolist(), 1e-12)
    if name == "Filip":  # with its powers rounded, as other programs have them
        powers = np.vander(data["x"], 11, increasing=True)
        assert_allclose(value(r"\hat\beta", X=powers, y=data["y"]), certified[:, 0], 1e-7)
    typed = {key: Column(key, values, typed=True) for key, values in data.items()}
    for each, expected in zip((r"\hat\beta", r"SE(\hat\beta_j)"), certified.T, strict=True):
        assert_allclose(evaluate_matrices(each, model, typed, {}), expected, 1e-14)


@pytest.mark.parametrize(
    "formula",
    [
        "tr(H)",
        "y'My",
        "h_{ii}",
        "M y",
        "X' M_1 X",
        SANDWICH,
        r"\hat\beta_{(i)}",
        r"\sum_j h_{ij}^2",
        "Var(e_i)",
        "y' (XX' + I)^{-1} y",
    ],
)
def test_memory_is_linear_in_the_rows(formula):
    rows = 3000
    design, response = sample(rows)
    function = lambdify_matrices(formula)
    extra = {key: 1 for key in ("k_1", "sigma") if key in function.__doc__}
    tracemalloc.start()
    function(X=design, y=response, **extra)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < rows**2  # an eighth of one n × n matrix


def test_a_million_rows():
    design, response = sample(1_000_000, 2)
    expected = np.linalg.lstsq(design, response)[1][0]
    assert value("y'My", X=design, y=response) == pytest.approx(expected, rel=1e-11)
    with pytest.raises(LimitError, match="1,000,000 × 1,000,000"):
        value("H", X=design)


@pytest.mark.parametrize("exact", [False, True])
@pytest.mark.parametrize(
    ("formula", "arguments", "message"),
    [
        (r"\hat\beta", {"X": X[:, [0, 1, 1]]}, "X′X has no inverse: it is singular"),
        ("M^{-1} y", {}, "M has no inverse"),
        ("(XX')^{-1}", {}, "has no inverse"),
        (r"y / \|X'e\|", {}, "divides by"),
        (r"\ln(-y'y)", {}, "no real value"),
        (r"A^{1/2} y", {"A": OMEGA - EYE}, "not symmetric positive definite"),
        ("X y", {}, "X is n × k and y is n × 1"),
        ("X'y", {"y": y[1:]}, r"y must be n × 1, with n = 12, but has the shape \(11,\)"),
        (r"R \hat\beta", {"R": R.T}, r"R must be q × k, with k = 3, but has the shape \(3, 2\)"),
        (r"\lambda X", {"lambda_": [1, 2]}, "λ must be 1 × 1"),
        ("X'y", {"y": np.where(y > 0, y, np.nan)}, "y has a missing or infinite value"),
        ("X'X", {"X": [["a", "b"], ["c", "a"]]}, "X holds words"),
        ("X'y", {"Z": Z}, "does not take 'Z'"),
        (r"Var(\hat\beta)", {}, "needs σ"),
        ("X_1' y", {}, "k_1="),
        ("X_2' y", {"k_1": 3}, "at least 1"),
        ("X_1' y", {"k_1": 4}, "at least 1"),
        ("X_1' y", {"k_1": 1.5}, "cannot be 1.5"),
        (r"\hat\beta_j + [X'y]_4", {}, "no position 4 among 3"),
        ("Var(e'e)", {"sigma": 1}, "normal errors"),
        ("H^{65}", {}, "limited to 64"),
    ],
)
def test_a_refusal_names_its_cause(formula, arguments, message, exact):
    with pytest.raises(SymregError, match=message):
        value(formula, exact=exact, **{"X": X, "y": y, **arguments})


def test_columns_that_are_collinear_up_to_rounding_are_singular():
    with pytest.raises(SymregError, match="singular"):
        value(r"\hat\beta", X=np.c_[X, X[:, 1] / 3 + X[:, 2]], y=y)


def test_a_fraction_too_long_to_print_is_a_float():
    assert value("(y'y / 4)^{500}", exact=True, y=[2, 0.001]) == pytest.approx(1.00000025**500)
    assert isinstance(value("(y'y / 4)^{900}", exact=True, y=[2, 0.001]), float)


def test_a_fit_evaluates_matrices():
    fit = symreg.fit(x=X[:, 1], y=y)
    assert_allclose(fit.evaluate("M y"), fit.resid)
    assert_allclose(fit.evaluate("$H$") @ y, y - fit.resid)
    assert_allclose(symreg.lambdify("M y")(X=X, y=y), e)
    assert_allclose(symreg.lambdify("M y", "y ~ x")(x=X[:, 1], y=y), fit.resid)
    groups = symreg.fit("y ~ x*g", {"x": X[:, 1], "g": list("abc") * 4, "y": y})
    assert_allclose(groups.evaluate(r"\hat\beta"), groups.params.tolist())


def test_a_letter_that_is_given_a_value_is_no_projection():
    fit = symreg.fit(x=X[:, 1], y=y)
    assert_allclose(fit.evaluate(r"\hat\beta_1 P", P=3), 3 * fit.params["x"], strict=True)
    assert_allclose(symreg.lambdify(r"M \bar y", "y ~ x")(x=w, y=y, M=2), 2 * y.mean(), strict=True)


def test_a_fits_columns_cannot_be_replaced():
    columns = {"x": as_column("x", X[:, 1]), "y": as_column("y", y)}
    with pytest.raises(SymregError, match="does not take 'X'"):
        evaluate_matrices("X'y", symreg.Model("y ~ x"), columns, {"X": X})


def test_a_scalar_formula_loads_nothing_for_matrices():
    assert is_matrix_formula("X'y", None)
    assert is_matrix_formula("a", symreg.Model("y ~ x"), given="a = tr(H)")
    program = (
        "import sys; from symreg.evaluation.matrices import is_matrix_formula\n"
        "assert not is_matrix_formula('SSE / SST', None)\n"
        "assert 'symreg.evaluation.matrix_program' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
