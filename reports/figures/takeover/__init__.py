"""The figures of takeover: NB's six, redrawn from the corrected formulas, and four of our own."""
