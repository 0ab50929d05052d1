"""How often the claims refute what is true. Set SEEDS to the number of seeds to try."""

import os
from collections import Counter

import pytest

from verify import Lab
from verify.statistics import ESTIMATE_FALSE_ALARM_RATE, FALSE_ALARM_RATE, share
from verify.suite import TOPICS, claims
from verify.verdicts import Evidence

SEEDS = int(os.environ.get("SEEDS", 20))


@pytest.mark.parametrize("topic", TOPICS)
def test_false_alarms(topic):
    first = Lab(workers=2)
    random = {
        name: claim
        for name, claim in claims(topic).items()
        if claim(first).method in (Evidence.SAMPLING, Evidence.SIMULATION)
    }
    outcomes, alarms = Counter(), 0
    for seed in range(2, 2 + SEEDS):
        lab = Lab(seed=seed, workers=2)
        verdicts = {name: claim(lab) for name, claim in random.items()}
        outcomes.update(
            (x.status.value, name) for name, x in verdicts.items() if x.status != "consistent"
        )
        alarms += any(verdict.is_fault for verdict in verdicts.values())
    print(
        f"\n{topic}: {len(random)} claims × {SEEDS} seeds, {alarms} false alarms; {dict(outcomes)}"
    )
    assert share(alarms, SEEDS).low <= FALSE_ALARM_RATE + ESTIMATE_FALSE_ALARM_RATE
