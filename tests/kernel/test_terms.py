import pickle

from symreg.kernel.terms import UNIT, Element, Index, Moment, Name, Named, Sum, substitute

i, j, k = map(Index, "ijk")
x, y = Element(Name("x"), UNIT), Element(Name("y"), UNIT)


def test_substitution_does_not_capture():
    assert substitute(Sum(j, x[i] * y[j]), {i: j}) == Sum(k, x[j] * y[k])


def test_a_bound_index_is_not_replaced():
    assert substitute(x[i] * Sum(i, y[i]), {i: j}) == x[j] * Sum(i, y[i])


def test_the_order_of_terms_is_kept():
    assert (y - x).terms == (y, -x)
    assert x + y != y + x


def test_a_population_moment_binds_the_unindexed_variable():
    assert (x - Moment("E", (x,)))[i] == x[i] - Moment("E", (x,))


def test_a_name_keeps_an_index_that_its_value_lacks():
    assert Named(Name("m"), Sum(i, y[i]), (UNIT,))[j].args == (j,)


def test_a_pickled_term_is_equal_and_leaves_its_hash_behind():
    term = Sum(i, x[i] ** 2)
    hash(term)
    copy = pickle.loads(pickle.dumps(term))
    assert "_hash" not in vars(copy)
    assert copy == term
