"""The steps of the method "exact", which needs no witness: its chain is the algorithm itself.

`moves` builds the chain on the parents, and `absorption` encloses the mean and the distribution of
its time to an optimum. `wide` and `kernels` are their arithmetic. docs/exact-proof.md is the proof,
and every § in this folder refers to it.
"""
