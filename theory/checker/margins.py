"""Every margin by which the checker covers the rounding of floats, each with its derivation.

Only +, −, × and / enter a law, and IEEE 754 gives each a relative error of at most u = 2⁻⁵³. A sum
of products of positive numbers with k roundings on its longest path is therefore within a factor
(1 ± u)^k of the truth. Subtractions are applied only to floats that define a law, and so are exact
inputs. See §4 of docs/marginals-proof.md.
"""

ROUNDOFF = 2.0**-53  # that u

#: (1 ± u)^k lies within 1 ± k·ROUNDING while k·u < 0.009, that is, for k up to 8e13.
ROUNDING = 1.01 * ROUNDOFF

#: A smaller chance counts as 0 from below, and as this from above. It is 1e18 times the least
#: normal float, so it outweighs what 1e30 underflows of 5e-324 each can lose.
SMALLEST = 1e-290

#: From a ball's end to a float, and then the product with 1 ± this: at most 2u and u.
CONVERSION = 2.0**-51

#: A few operations on scalars, each of them a single rounding: at most 15 of them.
FEW_ROUNDINGS = 2.0**-49


def summed(terms: int) -> float:
    """The relative error of a sum of so many positive terms, and of the product that covers it."""
    return 2 * terms * ROUNDING


# The mutation's law. theory/model/transitions.py counts its roundings where it makes them.

#: A number of flips with a smaller chance is left out of a sum.
NEGLIGIBLE_FLIPS = 1e-307

#: Added to a chance from above. At most 5001 numbers of flips are left out of it, and its under
#: 1e8 operations lose at most 5e-324 each to underflow.
UNDERFLOW = 1e-302


# The upper side.

#: A binomial law's weights end at this share of the mode's. The at most λ < 2³⁰ weights that are
#: left out below hold under 2⁻⁶⁵ of the mass, which `FEW_ROUNDINGS` covers with the last quotient.
BINOMIAL_CUT = 2.0**-95

#: A binomial weight that is d places from the mode has at most 6d roundings, and a sum of w weights
#: on c counts at most w + c + 3 more. So the odds of two such sums have under 16(w + c).
ODDS_ROUNDING = 16 * ROUNDOFF

#: The narrowest cell of a grid of chances. An area that underflows is off by 5e-324, and so its
#: tail by 5e-310. That is far less than one rounding of a tail that is kept, from `SMALLEST` on.
NARROWEST_CELL = 1e-14

#: What is left of a law is divided by 1 − hazard, so the hazard is lowered to this at most.
MOST_HAZARD = 1 - 1e-6


def shrinkage(terms: int, cells: int) -> float:
    """The factor by which a generation lowers its weights, and again its tails.

    A comonotone sum adds up to ``terms`` steps, each a product with under 16 roundings. A cell's
    area adds as many, and a tail adds one term for each of the ``cells`` of chances.
    """
    return 1 - summed(terms + cells + 16)


def rounding_loss(shrink: float, last_cell: float) -> float:
    """The share of the runs that a generation may give up for rounding. Any share is sound.

    This one undoes the margins. A chance of 1 is lowered by 1 − shrink, which moves a mass of
    (1 − shrink)/last_cell one cell down, and the binomial's margins take under 1e-11. Giving up
    more than that puts the tails of a certain count back to exactly 1, where they cost no work.
    """
    return 4 * (1 - shrink) / last_cell + 1e-11


#: Under noise, a value that a member outside a set has with a smaller chance counts as never seen.
#: In a generation one is seen with a chance under 1e-190, and every tail is lowered by far more.
NEVER_SEEN = 1e-200

# The lower side.

#: Raises every chance, share and tail of a generation. With at most 800 bins and 16 terms, a bin
#: sums under 17·800² atoms, and a mean divides two such sums: 2.2e7 roundings, or 2.5e-9.
INFLATION = 1 + 1e-7

#: A bin with less mass is dropped. All bins of a law's sums together then lose under 17·800 times
#: this, and a mass of `SMALLEST` at the share 1 makes up for it.
LEAST_MASS = 1e-295

#: Added to a bin's mass times value: under 1e17 products that underflow lose no more.
UNDERFLOWS = 1e-306

#: A binomial law's weights end at this times min(1/λ, chance). Any cut is sound, since the mass
#: above it goes to λ. This one adds less than `INFLATION` to a mean, and to the chance of a member.
TAIL_CUT = 1e-10

#: Raises the strata's chances and counts, and lowers their masses. A step has under 1e4 roundings,
#: and leaves out at most λ binomial weights of a quarter of this over λ each. The total adds up at
#: most 1e7 masses.
STRATA_MARGIN = 1e-8

#: Raises a step of the gap's moments. e^x − 1 has 4 roundings in each of 10 doublings, each of
#: which at most doubles the error: under 2¹³. At most 300 of them are multiplied: 2.8e-10.
MOMENT_MARGIN = 1 + 1e-9

#: Covers each step of the drift, together with the unraised steps before it. A binomial tail has
#: 7 roundings for each of 9000 weights, twice; 300 sets, 2001 states and 2001 classes add 3 each.
#: That is under 2e5 roundings, or 3e-11. Where a chance is taken from 1, it covers 9e6 of them.
DRIFT_MARGIN = 1 + 1e-9

#: A source's chance of a dangerous child is ignored in ratios up to this, and added to the hazard.
#: It exceeds the sum of 2001 moves that count as 0 from below.
NEGLIGIBLE_INFLOW = 1e-280

#: A parent's chance of a child on the plateau is ignored up to this, and added to the hazard. No
#: size is smaller, so the divisor of a danger stays far above the underflows.
NEGLIGIBLE_ON_PLATEAU = 1e-100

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
