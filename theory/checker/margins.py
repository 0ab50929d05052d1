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

# The method "exact". Each § below is of docs/exact-proof.md.

#: A ball's centre is within a factor e^±(radius/lower end) of the truth. This factor covers the
#: rounding of that quotient to a float, and that of every later sum or multiple of such errors.
RADIUS_SLACK = 1.01
#: A term of a sum that lies so many binary places below another may be dropped, or raised to there.
#: Mantissas stay from 2⁻³ to 2²³, so that costs 2⁻¹⁷⁰ of the sum, which `ROUNDING`'s 1% covers.
FAR_PLACES = 200
#: No factor of a move may be below 2^−MOST_PLACES. A path through fewer than 2¹³ states then has an
#: exponent above −2⁶⁰. That of 0 lies far below, and a sum of three of them still fits in 64 bits.
MOST_PLACES, ZERO_EXPONENT = 2**47, -(2**61)
#: The trapezoid rule's nodes are at most NODE_SPACING·σ/√(λ + 1) apart, which costs 1/sinh(54).
#: They end NODE_REACH·σ beyond the values, which costs e⁻⁷⁰. Both are below a rounding (Lemma 1).
NODE_SPACING, NODE_REACH = 0.6, 16
#: S·(1 + ln(1/S)) is concave, so it lies below its tangent at e⁻⁷⁰⁰, which is 700·S + e⁻⁷⁰⁰.
TAIL_FACTOR = 700
#: A product of matrices with fewer than 2¹³ rows loses at most 2⁻⁹⁹⁵ of a row to underflows, and
#: time t rests on fewer than 4(t + 1) such rows. The rest covers the e⁻⁷⁰⁰ of `TAIL_FACTOR`.
POWERS_UNDERFLOW = 2.0**-990


def powers_error(size: int, places: int, error: float) -> float:
    """The η of (7) in §6, for entries within e^±``error`` and a time of so many hexadecimal places.

    With N = size − 1 states, Lemma 3 turns an error ε ≤ 1 of the entries into 2N(e^ε − 1) ≤ 4Nε.
    Scaling the rows doubles ``error``, and the start adds it once. With ρ = (size + 1)·ROUNDING,
    a place has four squarings with ε = 6ρ, which give under 49Nρ, and 15 products of 2ρ each.
    The last sum takes another ρ, and 19ρ are left for applying η.
    """
    return size * (8 * error + 50 * places * (size + 1) * ROUNDING)
