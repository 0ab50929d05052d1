"""All that a computed bound has to trust. It replays a witness, and chooses nothing.

A search may be as clever as it likes. It returns a witness: the grids, caps, horizons and knots
that it chose. The steps here are sound for any witness, and refuse one beyond their limits with a
`ValueError`. docs/checker.md lists them, and what else a number rests on.
"""
