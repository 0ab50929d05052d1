"""Takeover: Noever and Baskaran's six figures from the corrected formulas, and our band."""
