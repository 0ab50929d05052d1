"""Claims on runtimes that no run reaches: Theorems 4 and 12 of Dang et al. 2022, and the bounds."""
