import numpy as np
import pytest

from theory.support.numeric import precision


@pytest.fixture(autouse=True)
def _as_a_bound_is_computed():
    with precision(), np.errstate(all="ignore"):
        yield
