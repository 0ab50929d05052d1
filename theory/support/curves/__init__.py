"""Proofs about a formula in γ on all of [0, 1]: that it rises, that it is concave, its ends.

Nothing here rests on a grid, or on sympy's limits and assumptions. The interval is cut into boxes
until ball arithmetic settles each of them.
"""
