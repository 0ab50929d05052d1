"""The constants that steer the searches. They make a bound tight or quick, and never true."""

from typing import Any, NamedTuple

Choices = dict[str, Any]


class Tuning(NamedTuple):
    """The defaults are those of the release that wrote certificates of format 1.

    Such a certificate has no witness, so the searches find it one with `FORMAT_1`. Never edit a
    default: to tune a search, change `TODAY`. Work is counted in about nanoseconds, so that it is
    the same on every machine. A table goes into a witness as it is; the checker explains its keys.
    """

    #: Whether to try only the arguments that such a certificate can rest on.
    format_1: bool = True
    work: float = 1.5e9  # of a recursion, beside that for each set

    # The upper side.
    upper_work_per_set: float = 7e6
    #: On LeadingOnes: the share of the work after which a climb that falls behind it is given up.
    patience: float = 1
    stride: float = 0.06  # of the grid, on the scale of a count's size and noise
    restart_stride: float = 0.3
    least_mean: float = 1e-4  # of a count: below it, the chance of a member is linear in the mean
    negligible: float = 1e-12
    thinning: Choices = dict(step=0.1, limit=30, far=0)
    run: Choices = dict(
        least=1e-12,
        spacing=16,
        grades=[0.0],
        risk=0.0,
        lumped=0.0,
        stride=0.08,
        slack=0.0,
        give_up=0.9,
    )
    upper_loss: float = 2e-3  # about the relative loss that stopping may cost
    stalled: float = 0.05  # a relative gain in a generation that is too small for a climb
    upper_few: float = 1e-6  # the share of runs that is left at the end
    restart_few: float = 0.1
    blocks: int = 12  # of LeadingOnes' levels, in each of which a record counts as the highest
    most_records: int = 300
    least_copies: float = 1.3  # of a lone record, below which it dies out too often

    # The upper side in a valley.
    uncapped: Choices = dict(give_up=0.4)  # for its further terms, which have further roundings
    graded: Choices = dict(grades=[1e-7, 0.02, 0.2, 0.6], stride=0.005)
    tube: Choices = dict(risk=3e-6, lumped=1e-5, slack=2e-4)
    sparse: Choices = dict(risk=1e-6, grades=[1e-7])
    tube_limits: tuple[int, int] = 400, 10**6  # of the number of sets, and of λ
    graded_stride: float = 0.1
    graded_step: float = 0.25  # of the thinning
    more_grades: Choices = dict(grades=[1e-7, 0.01, 0.08, 0.3, 0.55, 0.8])
    small_lam: int = 500  # below which they pay
    least_gains: tuple[float, float] = 1.15, 1.3  # that seem worth graded caps, and a tube
    gain_generations: tuple[int, int] = 30, 200  # the least and the most
    graded_loss: float = 0.02
    graded_work: float = 0.5  # a share of the work, for each such run
    sparse_work: float = 3
    entry_risk: float = 0.02  # of the runs that are given up when a floor is set
    approach: int = 6  # the near sets that are followed before the first valley
    long_wait: float = 300  # generations at a barrier, from which on it ends a stage
    most_barriers: int = 8

    # Noise.
    block_sizes: tuple[int, ...] = 8, 16, 32, 64, 128
    gaussian: Choices = dict(bins=80, reach=5)
    too_few: float = 1e-12  # the chance that truncation reaches beyond the share that it is allowed

    # The lower side.
    lower_work_per_set: float = 5e6
    hazards: Choices = dict(
        near=9, digits=3, octaves=10, largest=150, certain=1 - 1e-7, rare=1e-7, kept=64
    )
    many_sets: int = 300  # beyond which the bins have one digit less
    lower_loss: float = 3e-3
    lower_few: float = 1e-5
    shortest_fall: int = 8
    strata: Choices = dict(
        depth=24,
        digits=2,
        nudge=1,
        behind=8,
        ahead=48,
        largest=60,
        rare=1e-7,
        lightest=1e-6,
        batch=50,
        discount=0.5,
        few=1e-3,
    )
    strata_steps: int = 15_000  # of a round, beside those for each set
    strata_steps_per_set: int = 100
    strata_rounds: int = 10
    strata_trial: int = 1  # rounds, before which their pace says little
    keeps_its_best: float = 0.7  # √(children of the best)·p0, above which lineages suffice

    # The gap.
    cap_risk: float = 1e-3  # of all caps together, as a share of the hazard
    capped_sets: int = 12
    tilts: tuple[float, float, int] = 1e-4, 100, 40  # the exponents that are tried: ends, number
    horizons: tuple[int, int, int] = 60, 400, 4000  # the least, the most, and their product with r

    # The wait before a valley. A slack is a pair of standard deviations; see drift.py.
    least_promises: Any = 1.1, 10  # of the first and second choice of roles, over the bound so far
    #: How far the sources reach into the valley, how early it ends, and a factor on the hazard.
    roles_outside: Any = (0, 0, 1), (0, 1, 1.5)
    roles_inside: Any = (0, 0, 1e9), (2, 0, 4), (4, 0, 1), (7, 0, 1.3), (12, 0, 1.5), (20, 0, 1.7)
    few_members: int = 50  # up to which a child counts itself towards the floors
    rough_slack: Any = 0.5, 1.5
    usual_slack: Any = 1, 2.3
    settling: Any = (0, 2), (1.5, 2.5), (3, 3.5), (5, 5), (8, 8), (12, 12), (19, 19), (30, 30)
    climbing: Any = (0, 1.2), (1, 2), (3, 3), (4.5, 4.5), (7, 7)
    kicks: Any = (-1, 1.5), (0, 2), (1, 3), (2, 2), (2, 4), (3, 3), (4, 4), (5, 6), (7, 7), (10, 10)
    founders: int = 5  # cells from one path of founders to the next
    first_founders: int = 21  # the first cell that they come from
    founder_slacks: Any = ((1, 2.3),)
    luck: float = 0.75
    spacing: float = 1.5  # of the states on a path, in standard deviations
    least_rise: float = 0.35  # from one floor of a state to the next, in two standard deviations
    least_stake: float = 1e-3  # the share of the bound that a state must be able to change
    blamed: int = 60  # rows whose successors are offered in a round
    added: int = 120  # states in a round
    drift_steps: int = 200
    drift_rounds: int = 8
    drift_work: float = 1e9
    pairs: float = 2.5e7  # of states, times the tracked classes
    least_gain: float = 0.03
    #: No round follows one with such a share of the rough best bound, and loses so few runs.
    near_enough: tuple[float, float] = 0.83, 1.02
    small_loss: float = 0.005


FORMAT_1 = Tuning()
_STEADY = FORMAT_1.strata | {"nudge": 1 + 1e-9}
FORMAT_1_FINER = Tuning(
    stride=0.04,
    thinning=FORMAT_1.thinning | {"step": 0.02},
    upper_loss=2e-4,
    work=6e9,
    strata=_STEADY | {"digits": 3, "few": 1e-5},
    strata_rounds=40,
)
_SHORT_ROUNDS: Any = dict(strata_steps=3750, strata_steps_per_set=25, strata_rounds=40)
TODAY = Tuning(format_1=False, patience=0.05, strata=_STEADY, strata_trial=4, **_SHORT_ROUNDS)
