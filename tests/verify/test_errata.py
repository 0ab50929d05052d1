import pytest

from verify.errata import catalogue, errata_table

KNOWN = {
    "DELQ, Theorem 1": (-243.73, 200),
    "DELQ, Jump's levels for Theorem 3": (0.2453, 2 / 9),
    "DELQ, Theorem 4": ("one constant", (29, 173, 1614)),
    "DELQ, Eq. (1)": (0, 1 / 4),
    "DELQ, Theorem 12": ("exponentially small", 1),
    "DELQ, Lemma 14": (0.98168, 0),
    "DELQ, definition of NK": (16, 8),
    "NB, Eqs. 3 and 4 with 5": (4 / 7, 2 / 3),
    "NB, Eqs. 12, 32 and 33": (1, 2),
    "NB, Eq. 18": (2, 1023),
    "NB, Eqs. 21 and 22": ((-6.615, 0.0145), (13.259, 6.629)),
    "NB, Eq. 27": (16 / 19, 8 / 9),
    "NB, Eq. 30": (11 / 8, 3 / 8),
    "NB, Eq. 31": (0.007782, 0.007721),
}


def test_counterexamples_have_the_independently_computed_values():
    errata = catalogue()
    assert [erratum.source for erratum in errata] == list(KNOWN)
    for erratum, (printed, true) in zip(errata, KNOWN.values(), strict=True):
        assert erratum.stands is True, erratum
        expected = printed if isinstance(printed, str) else pytest.approx(printed, rel=3e-4)
        assert erratum.printed_value == expected
        assert erratum.true_value == pytest.approx(true, rel=3e-4)
    assert len(errata_table(errata).rows) == len(KNOWN)
