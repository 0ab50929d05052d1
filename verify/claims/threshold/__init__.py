"""Claims on the error threshold: Dang et al. 2022, Eq. (4), Theorem 12 and Figure 2."""
