"""Time and peak memory at a usual size and at ten times it, each in a process of its own.

The peak is Linux's VmHWM, since ru_maxrss starts from that of the parent.
"""

import subprocess
import sys

import pytest

MEASURE = """
import re, time, sim, theory
from theory import *
def job(x): {job}
job({warm})
started = time.process_time()
job({size})
peak = re.search("VmHWM:(.*)kB", open("/proc/self/status").read())[1]
print(time.process_time() - started, int(peak) / 1024)
"""
POWER = "EA(PowerLaw(0.5), 10**6)"
VALLEY = "EA(PowerLaw(0.4), 5000, 1.3)"
#: The job, a usual x, an x for ten times the size, and how many times longer that may take.
JOBS = {
    "theorem, OneMax, n=x": (
        f"runtime_bound({POWER}, OneMax(x), 'power-law').value",
        10**5,
        10**6,
        13,
    ),
    "chain, OneMax, n=x": (f"runtime_bound({POWER}, OneMax(x), 'chain').value", 500, 5000, 15),
    "chain, weak selection, n=x": (
        "runtime_bound(EA(Tournament(4), 10**6, 0.7), OneMax(x), 'chain').value",
        500,
        5000,
        15,
    ),
    # A recursion on n sets takes about n generations, so n² work until its limit of work.
    **{
        f"{name}, n=x": (job, 100, 1000, 150)
        for name, job in {
            "both sides, Cliff": f"runtime_enclosure({VALLEY}, Cliff(x, 6))",
            "both sides, Hurdle": f"runtime_enclosure({VALLEY}, Hurdle(x, 3))",
            "both sides, Funnel": "runtime_enclosure(EA(Tournament(3), 10**5), Funnel(x))",
            "both sides, one-bit noise": (
                "runtime_enclosure(EA(Tournament(3), 9000, 0.3), Noisy(OneMax(x), OneBitNoise(.4)))"
            ),
            "a certificate and its check, Jump": (
                f"check_certificate(certificate(runtime_enclosure({VALLEY}, Jump(x, 4))))"
            ),
            "fixed budget, OneMax": f"fixed_budget({VALLEY}, OneMax(x), 10**6)",
            "(1,30) EA under noise, exactly": (
                "runtime_enclosure(OneCommaLambda(30), Noisy(OneMax(x), BitwiseNoise(1 / x)))"
            ),
        }.items()
    },
    "bit engine, 10 generations, n=1000, λ=x": (
        "sim.run(EA(PowerLaw(0.5), x), LeadingOnes(1000), 1, budget=10 * x)",
        10**6,
        10**7,
        20,
    ),
    "(1+1) EA, a whole run on OneMax, n=x": (
        "sim.run(OnePlusOne(), OneMax(x), 1, budget=10**9)",
        10**5,
        10**6,
        20,
    ),
    "EA on long strings, 1000 generations, λ=1000, n=x": (
        "sim.run(EA(PowerLaw(0.5), 1000), NK(max(x, 1000), 10), 1, budget=10**6)",
        10**4,
        10**5,
        10,
    ),
    "histogram engine, 100 runs, n=1000, λ=x": (
        "sim.run(EA(PowerLaw(0.5), x), OneMax(1000), budget=1000 * x)",
        10**8,
        10**9,
        2,
    ),
    "exact chain, λ=x (1771 and 17,296 states)": (
        "sim.exact_runtime(EA(PowerLaw(0.5), x), Jump(4, 2))",
        20,
        45,
        1000,
    ),
}


def measure(job, size):
    program = MEASURE.format(job=job, warm=10, size=size)
    return map(float, subprocess.check_output([sys.executable, "-c", program]).split())


@pytest.mark.parametrize("name", JOBS)
def test_ten_times_the_size(name):
    job, size, larger, growth = JOBS[name]
    (seconds, megabytes), (more_seconds, more_megabytes) = measure(job, size), measure(job, larger)
    print(f"\n{name}: x={size} {seconds:.2g} s {megabytes:.0f} MB", end="; ")
    print(f"x={larger} {more_seconds:.3g} s {more_megabytes:.0f} MB")
    assert more_seconds <= growth * seconds
