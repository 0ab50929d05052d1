"""Every margin by which the checker covers the rounding of floats, each with its derivation.

Only +, −, × and / enter a law, and IEEE 754 gives each a relative error of at most u = 2⁻⁵³. A sum
of products of positive numbers with k roundings on its longest path is therefore within a factor
(1 ± u)^k of the truth. Subtractions are applied only to floats that define a law, and so are exact
inputs. See §4 of docs/marginals-proof.md.
"""

#: (1 ± u)^k lies within 1 ± k·ROUNDING while k·u < 0.009, that is, for k up to 8e13.
ROUNDING = 1.01 * 2.0**-53

#: A smaller chance counts as 0 from below, and as this from above. It is 1e18 times the least
#: normal float, so it outweighs what 1e30 underflows of 5e-324 each can lose.
SMALLEST = 1e-290
