"""The simulator proper: one generation loop, and the steps that it repeats.

`loop` has the loop. Each of `histogram`, `skipping`, `bits`, `rows` and `stepwise` keeps a
population in its own way, and gives the loop a step. A single parent in `rows` also takes
the step of `lookahead`. The other modules are what steps are made of.
"""
