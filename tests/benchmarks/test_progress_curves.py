"""Both curves with their bands cost a few enclosures, and not one for each target."""

import time

import pytest

from theory import EA, LeadingOnes, OneMax, PowerLaw, runtime_enclosure
from verify import progress_curves


@pytest.mark.parametrize("problem", [OneMax(100), OneMax(500), LeadingOnes(100)], ids=str)
def test_curves_cost_a_few_enclosures(problem):
    ea = EA(PowerLaw(0.5), 1000)
    progress_curves(EA(PowerLaw(0.5), 50), type(problem)(10), runs=2)  # loads the kernels
    start = time.process_time()
    runtime_enclosure(ea, problem)
    middle = time.process_time()
    progress_curves(ea, problem, runs=10)
    ratio = (time.process_time() - middle) / (middle - start)
    print(f"{problem}: both curves take {ratio:.1f} enclosures of {middle - start:.2f} s")
    assert ratio < 5
