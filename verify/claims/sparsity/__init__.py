"""Claims on SparseLocalOpt: Dang et al. 2022, Theorems 9 to 11 and Figure 1."""
