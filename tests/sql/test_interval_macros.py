import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm
from statsmodels.stats.inter_rater import cohens_kappa
from statsmodels.stats.proportion import proportion_confint

counts = st.one_of(st.integers(0, 6), st.integers(0, 300), st.integers(0, 10**7))
tables = st.tuples(counts, counts, counts, counts).filter(any)


def newcombe(e, f, g, h):
    """Method 10 from the four cells: both, first only, second only, neither."""
    n = e + f + g + h
    (l1, u1), (l2, u2) = (proportion_confint(k, n, method="wilson") for k in (e + f, e + g))
    p1, p2, cross = (e + f) / n, (e + g) / n, e * h - f * g
    margins = (e + f) * (g + h) * (e + g) * (f + h)
    phi = (max(cross - n / 2, 0) if cross > 0 else cross) / margins**0.5 if margins else 0
    correlation = np.array([[1, -phi], [-phi, 1]])
    down, up = np.array([p1 - l1, u2 - p2]), np.array([u1 - p1, p2 - l2])
    return p1 - p2 - np.sqrt(down @ correlation @ down), p1 - p2 + np.sqrt(up @ correlation @ up)


def on_table(database, select, e, f, g, h):
    margins = "SELECT ?::BIGINT AS n, ?::BIGINT AS a, ?::BIGINT AS b, ?::BIGINT AS ab"
    return database.execute(f"SELECT {select} FROM ({margins})", [e + f + g + h, e + f, e + g, e]).fetchone()


def paired(database, *cells):
    return on_table(database, "paired_low(n, a, b, ab), paired_high(n, a, b, ab)", *cells)


@given(cells=tables)
def test_wilson_matches_statsmodels_and_stays_within_0_and_1(database, cells):
    low, high = on_table(database, "wilson_low(a, n), wilson_high(a, n)", *cells)
    k, n = sum(cells[:2]), sum(cells)
    assert (low, high) == pytest.approx(proportion_confint(k, n, method="wilson"), abs=1e-12)
    assert 0 <= low <= k / n <= high <= 1


@given(cells=tables)
def test_paired_interval_matches_an_independent_implementation(database, cells):
    assert paired(database, *cells) == pytest.approx(newcombe(*cells), abs=1e-9)


@pytest.mark.parametrize(
    ("cells", "published"),
    [
        ((20, 12, 2, 16), (0.0562, 0.3292)),  # Newcombe (1998)
        ((1, 1, 7, 12), (-0.5069, -0.0256)),  # the airway data of Fagerland, Lydersen and Laake (2014)
    ],
)
def test_paired_interval_matches_worked_examples(database, cells, published):
    assert paired(database, *cells) == pytest.approx(published, abs=5e-5)


def test_no_answers_give_no_interval(database):
    select = (
        "share(a, n), wilson_low(a, n), wilson_high(a, n), paired_low(n, a, b, ab), cohen_kappa(n, a, b, ab)"
    )
    assert on_table(database, select, 0, 0, 0, 0) == (None,) * 5


def test_holm_levels_use_the_normal_quantile(database):
    found = database.execute("SELECT list(z_among(range) ORDER BY range) FROM range(1, 200)").fetchone()[0]
    assert found == pytest.approx(norm.isf(0.025 / np.arange(1, 200)), abs=1e-12)


@given(cells=st.tuples(*[st.integers(1, 500)] * 4))
def test_kappa_matches_statsmodels(database, cells):
    [kappa] = on_table(database, "cohen_kappa(n, a, b, ab)", *cells)
    assert kappa == pytest.approx(cohens_kappa(np.reshape(cells, (2, 2)), return_results=False), abs=1e-12)
