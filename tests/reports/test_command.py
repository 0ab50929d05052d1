"""What all commands share."""

import json
import os
import re
import subprocess
import sys

import pytest
import typer

from reports.cli import checks, model, output
from theory import (
    EA,
    NK,
    Cliff,
    FlipLaw,
    HeavyTailed,
    MuPlusLambda,
    Noisy,
    OffsetJump,
    OneBitNoise,
    OneMax,
    PowerLaw,
    Proportionate,
    Tournament,
    Unitation,
)
from theory.model import spec
from verify import TOPICS

COMMAND = [sys.executable, "-m", "reports.cli"]


@pytest.mark.parametrize("encoding", ["cp1252", "latin-1"])
def test_a_stream_without_greek_letters_gets_them_spelled_out(encoding):
    script = """if True:
        from reports.cli import app, main, output
        for command in app.registered_commands:
            assert main([command.callback.__name__, "--help"]) == 0
        assert main(["λ≤漢"]) == 2
        print("JSON")
        output.show({"λ≤漢": "×"}, as_json=True)
    """
    env = os.environ | {"PYTHONIOENCODING": encoding}
    done = subprocess.run([sys.executable, "-c", script], env=env, capture_output=True, check=True)
    helps, _, printed = done.stdout.rpartition(b"JSON")
    assert b"Population size lambda" in helps
    assert rb"lambda<=\u6f22" in done.stderr
    assert json.loads(printed) == {"λ≤漢": "×"}


@pytest.mark.parametrize("fault", [KeyError, EOFError, MemoryError])
def test_a_crash_does_not_read_as_a_refutation(evobound, monkeypatch, fault):
    def crash(*topics, lab):
        raise fault

    monkeypatch.setattr("verify.check", crash)
    assert evobound("verify lemmas")[0] == 3


def test_a_closed_pipe_does_not_read_as_a_refutation():
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*COMMAND, "--help"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


@pytest.mark.parametrize(
    ("line", "option"),
    [
        ("bound onemax --n 9 --lam 9 --selection power-law:0.5 --selection=tournament:2", "--sel"),
        ("simulate onemax --n 10 --n 20", "--n"),
        ("verify lemmas --seed 1 --seed 2", "--seed"),
    ],
)
def test_a_repeated_option_is_refused(evobound, line, option):
    status, _, error = evobound(line)
    assert status == 2
    assert option in error
    assert "must be given once" in error


@pytest.mark.parametrize("values", ["0,1,,3,4", "0;1;;3;4", "0, 1, , 3, 4", "[0,1,,3,4]"])
def test_an_empty_value_is_refused(evobound, values):
    status, _, error = evobound("simulate unitation --algorithm one-plus-one --values", values)
    assert status == 2
    assert "empty entry at 2 ones" in error


def test_the_options_and_their_help_cover_the_spec():
    in_spec = {key for kind in spec.ALGORITHMS.values() for key in spec.parameters(kind)}
    assert model.ALGORITHM_KEYS.keys() - {"algorithm"} == in_spec
    assert model.PROBLEM_KEYS.keys() >= set(spec.VARIANT_KEYS)
    for text, names in (
        (model.NOISE_HELP, spec.NOISES),
        (model.ALGORITHM_HELP, spec.ALGORITHMS),
        (model.MUTATION_HELP, spec.MUTATIONS),
        (model.SELECTION_HELP, spec.SELECTIONS),
        (checks.TOPIC_HELP, TOPICS),
    ):
        assert set(re.findall(r"[\w-]+", text)) >= set(names)


@pytest.mark.parametrize(
    ("line", "problem", "algorithm"),
    [
        (
            "Cliff --n 30 --selection power-law:0.5 --lam 1e2 --mutation heavy-tailed:1.5",
            Cliff(30),
            EA(PowerLaw(0.5), 100, mutation=HeavyTailed(1.5)),
        ),
        (
            "nk --n 9 --k 2 --instance 7 --algorithm mu-plus-lambda --mu 3 --lam 5 --chi 2",
            NK(9, 2, seed=7),
            MuPlusLambda(3, 5, chi=2),
        ),
        (
            "onemax --n 9 --target 7 --noise One-Bit:0.3 --reevaluate --algorithm mu-plus-lambda "
            "--mu 2 --lam 1 --crossover 0.5",
            Noisy(OneMax(9).until(7), OneBitNoise(0.3), reevaluate=True),
            MuPlusLambda(2, 1, crossover=0.5),
        ),
        (
            "offset-jump --n 9 --r 2 --offset 5 --selection proportionate:2 --lam 4",
            OffsetJump(9, 2, 5),
            EA(Proportionate(2), 4),
        ),
        (
            "unitation --values [0,2,1/2,3] --selection tournament:2 --lam 4 --crossover 0.5",
            Unitation([0, 2, 0.5, 3]),
            EA(Tournament(2), 4, crossover=0.5),
        ),
    ],
)
def test_a_command_receives_what_its_options_describe(line, problem, algorithm):
    app, received = typer.Typer(), []

    @app.command()
    @model.with_model
    def command(problem, algorithm, runs: int = 3):
        received.extend([problem, algorithm, runs])

    app(line.split(), standalone_mode=False)
    assert received == [problem, algorithm, 3]


def test_a_new_problem_needs_no_entry_in_the_command(evobound, monkeypatch):
    def peak(n, place):
        """One peak."""
        return Unitation([-abs(ones - int(place)) for ones in range(int(n) + 1)])

    monkeypatch.setitem(spec.PROBLEMS, "peak", peak)
    assert "peak --n --place" in evobound("problems")[1]
    status, shown, _ = evobound("simulate --place 1 peak --n 3 --algorithm one-plus-one --json")
    assert (status, json.loads(shown)["problem"]) == (0, repr(Unitation([-1, 0, -1, -2])))


def test_a_further_algorithm_in_one_option():
    first = EA(PowerLaw(0.5), 100, chi=2)
    assert model.algorithm_from(str(first), first) == first
    assert model.algorithm_from("Tournament:2 mutation=flip-law:1=3,2=1,lam = 7", first) == EA(
        Tournament(2), 7, mutation=FlipLaw({1: 3, 2: 1})
    )
    for text in ("tournament:2 chi=0,5", "tournament:2 lam=3 λ=4", "one-plus-one size=3"):
        with pytest.raises(ValueError, match=r"commas|once|must be one of"):
            model.algorithm_from(text, first)


def test_a_progress_bar_within_another_is_that_one(monkeypatch, capsys):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    with output.progress_bar() as outer, output.progress_bar() as inner:
        inner("counting", 1, 2)
    assert inner is outer
    assert "counting" in capsys.readouterr().err
