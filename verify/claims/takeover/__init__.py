"""Takeover: the laws against their recursion, against iteration, and in finite populations."""
