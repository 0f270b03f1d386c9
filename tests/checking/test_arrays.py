"""Matrices that are written out are worked entry by entry."""

import numpy as np
import pytest


def array(rows):
    entries = r" \\ ".join(" & ".join(map(str, row)) for row in rows)
    return rf"\begin{{bmatrix}} {entries} \end{{bmatrix}}"


def test_a_worked_fit_agrees_with_numpy_and_a_wrong_entry_is_found(check):
    chance = np.random.default_rng(0)
    for width in (2, 2, 3, 3, 4):
        design, response = chance.integers(-5, 9, (6, width)), chance.integers(-5, 9, (6, 1))
        gram = design.T @ design
        results = {
            "X'X": gram,
            "X'y": design.T @ response,
            "(X'X)^{-1}": np.linalg.inv(gram).round(3),
        }
        data = f"$y = X\\beta + u$, $X = {array(design)}$, $y = {array(response)}$.\n"
        lines = [f"$${name} = {array(value)}$$\n" for name, value in results.items()]
        assert not check(data + "".join(lines)).faults
        for at, (name, value) in enumerate(results.items()):
            value[0, 0] += 1
            faults = check(data + "".join(lines[:at]) + f"$${name} = {array(value)}$$").faults
            assert [(each.line, each.code) for each in faults] == [(at + 2, "wrong-arithmetic")]


@pytest.mark.parametrize(
    ("left", "right", "code"),
    [
        (array([[1, 2]]) + "^T", array([[1], [2]]), "arithmetic"),
        (array([[3, 0], [0, 1]]) + "^{-1}", array([[0.33, 0], [0, 1]]), "arithmetic"),
        (array([[3, 0], [0, 1]]) + "^{-1}", array([[0.35, 0], [0, 1]]), "wrong-arithmetic"),
        ("0.1" + array([[0.1], [1]]), array([[0.02], [0.1]]), "rounded"),
        (array([[1, 2]]) + array([[1], [2]]), "6", "wrong-arithmetic"),
        (array([[1, 2], [2, 4]]) + "^{-1}", array([[1, 2], [2, 4]]), "unreadable"),
    ],
)
def test_each_entry_is_held_to_the_rule_for_worked_numbers(check, left, right, code):
    (statement,) = check(f"$${left} = {right}.$$").statements
    assert statement.code == code and statement.source == f"{left} = {right}"


def test_an_inverse_in_letters_is_checked_against_the_matrix_before_it(check):
    text = f"$$X'X = {array([[1, 'r'], ['r', 1]])}$$\n$$(X'X)^{{-1}} = \\frac{{1}}{{1 - r^2}}"
    assert not check(text + array([[1, "-r"], ["-r", 1]]) + "$$").faults
    assert [each.line for each in check(text + array([[1, "r"], ["r", 1]]) + "$$").faults] == [2]


def test_the_matrices_of_another_example_are_no_slip(check):
    first, other = array([[5, 15], [15, 55]]), array([[2, -1], [-1, 1]])
    assert not check(f"$$X'X = {first}$$ Other data have $$(X'X)^{{-1}} = {other}$$").faults


def test_a_matrix_that_is_given_in_terms_of_itself_is_put_in_once(check):
    square = array([[1, 2], [3, 4]])
    assert not check(f"$$A = A {square}$$ $$2 A = {square}$$").faults


def test_a_long_product_is_worked_without_repeating_its_parts(check):
    factor = np.arange(16).reshape(4, 4) % 3
    report = check(f"$${array(factor) * 14} = {array(np.linalg.matrix_power(factor, 14))}$$")
    assert [each.code for each in report.statements] == ["arithmetic"]
