"""The generation loops, and the compiled kernels that they are made of."""
