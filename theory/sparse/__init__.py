"""Which selection escapes which local optima: Theorems 9 to 11 of Dang et al. 2022."""

# ruff: noqa: F401

from theory.sparse.constraints import Witness, check_witness, sparse_constraints
from theory.sparse.definitions import deception, measure_set
from theory.sparse.frontier import Escape, escape_conditions
from theory.sparse.power_law import optimal_chi, power_law_sparsity, power_law_witness
from theory.sparse.ranges import Sparsity, chi_range, exponent_range, least_n, max_sparsity
