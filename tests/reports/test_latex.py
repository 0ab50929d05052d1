"""Tables and PGF figures as a paper gets them. Debian's texlive-latex-recommended and
texlive-pictures compile them, and poppler-utils reads the result."""

import re
import subprocess
from shutil import which

import pytest

import reports
import sim
import theory
import verify
from reports.chart import canvas
from theory import EA, Jump, OneMax, OnePlusOne, PowerLaw
from theory.support.display import Table, Verbatim, latex_text

TITLE = r"""commit 41e7 4e7 --all "a" 'b' 50% of #1 & $x^2$ \input{missing} <b>"""
TABLE = Table(
    "λ=20 on commit 4e7",
    [(Verbatim("4e7"), 5, "1.5e7 [1e7, 2e7]"), ("χ=0.5", 100, "12.25"), ("E[T] ≤", 7, "unknown")],
    ("label", "n", "mean [95% interval]"),
)


def compiled(folder, body, packages="amsmath"):
    """The text of an article with this body, and TeX's log."""
    if not (which("pdflatex") and which("pdftotext")):
        pytest.skip("needs TeX and poppler")
    start = rf"\documentclass{{article}}\usepackage{{{packages}}}\begin{{document}}"
    (folder / "paper.tex").write_text(f"{start}\n{body}\n\\end{{document}}", "utf-8")
    command = ["pdflatex", "-halt-on-error", "paper"]
    done = subprocess.run(command, cwd=folder, capture_output=True, input=b"")
    log = done.stdout.decode(errors="replace")
    assert done.returncode == 0, log[-1500:]
    return subprocess.check_output(["pdftotext", folder / "paper.pdf", "-"], text=True), log


def test_numbers_align_and_symbols_are_mathematics_but_a_users_text_is_not():
    assert TABLE.latex().splitlines() == [
        r"\noindent\textbf{$\lambda=20$ on commit 4e7}",
        "",
        r"\noindent\begin{tabular}{@{}lrr@{}l@{}}",
        r"\hline",
        r"label & $n$ & \multicolumn{2}{c}{mean {[}95\% interval]} \\",
        r"\hline",
        r"4e7 & 5 & $1$&${}.5 \times 10^{7}$ {[}$1 \times 10^{7}$, $2 \times 10^{7}$] \\",
        r"$\chi=0.5$ & 100 & $12$&${}.25$ \\",
        r"$\mathrm{E}[T]$ $\le$ & 7 & \multicolumn{2}{c}{unknown} \\",
        r"\hline",
        r"\end{tabular}",
    ]


def test_rules_a_caption_and_columns_on_request():
    code = TABLE.latex(booktabs=True, caption="50% of runs", columns=["mean", "n"])
    assert re.findall(r"\\(\w+rule|hline)", code) == ["toprule", "midrule", "bottomrule"]
    assert r"\caption{50\% of runs}" in code
    assert r"interval]} & $n$ \\" in code
    assert not re.search("commit|label", code)
    with pytest.raises(ValueError, match="columns must be among 'label', 'n'"):
        TABLE.latex(columns=["median"])


def test_the_command_takes_those_options(evobound):
    _, code, _ = evobound("compare onemax --n 9 --algorithm one-plus-one --booktabs --caption Two")
    assert r"\caption{Two}" in code
    assert r"\toprule" in code


def test_a_title_in_pgf_is_left_as_it_is(tmp_path):
    path = reports.save(canvas()[0], tmp_path / "a.pgf", TITLE)
    assert r"commit 41e7 4e7 -\kern0pt-all \texttt{\char34}a" in path.read_text("utf-8")


@pytest.mark.full
def test_every_character_compiles(tmp_path):
    codes = [*range(0x500), *range(0x1E00, 0x2300), *map(ord, "种群𝜆🙂")]
    shown, _ = compiled(tmp_path, "\n\n".join(latex_text(f"a{chr(x)}b") for x in codes))
    assert "a[U+79CD]b" in shown
    assert "a∧b" in shown


@pytest.mark.full
def test_pgf_compiles_and_a_title_stays_text(tmp_path):
    runs = sim.run(EA(PowerLaw(0.5), 20), OneMax(20), 30)
    reports.save(runs, tmp_path / "a.pgf", TITLE, width="page")
    reports.save(runs, tmp_path / "b.pgf", "λ ≤ 3 ∧ Ж", width="column")
    swept = verify.sweep(runs.algorithm, [OneMax(n) for n in (10, 20)], runs=20)
    reports.save(swept, tmp_path / "c.pgf", width="column")
    shown, _ = compiled(tmp_path, r"\input{a.pgf}\par\input{b.pgf}\input{c.pgf}", "pgf,amsmath")
    for part in ("commit 41e7 4e7 --all", '"a"', "'b'", "50% of #1", r"\input{missing} <b>"):
        assert part in shown


@pytest.mark.full
@pytest.mark.parametrize("options", [{}, {"booktabs": True, "caption": "种群 ∧ " + TITLE}])
def test_tables_compile_and_fit_an_article(tmp_path, options):
    ea, problem = EA(PowerLaw(0.3), 2000), Jump(20, 3)
    bounds = theory.runtime_bounds(ea, problem)
    swept = verify.sweep(ea, [Jump(20, r) for r in (2, 3)], runs=20)
    results = [
        *bounds.members,
        bounds,
        theory.runtime_enclosure(ea, problem),
        theory.compare(ea, OnePlusOne(), problem),
        theory.runtime_bound(EA(PowerLaw(0.3), 10), problem, "power-law"),
        theory.level_theorem(),
        theory.max_sparsity(PowerLaw(0.5), alpha=0.5),
        theory.takeover_time(ratio=1.1, size=1000),
        swept.table().only(["r", "mean", "upper bound"]),
        Table(Verbatim(f"种群 ∧ {TITLE}"), [("[a]", "~^&")]),
        TABLE,
        *verify.errata.catalogue(),
    ]
    body = "\n\n\\clearpage\n".join(result.latex(**options) for result in results)
    assert r"\ln" in body
    assert r"\log" not in body
    shown, log = compiled(tmp_path, body, "amsmath,booktabs" if options else "amsmath")
    assert "[U+79CD][U+7FA4] ∧ commit 41e7 4e7 --all" in shown
    assert max(map(float, re.findall(r"([\d.]+)pt too wide", log)), default=0) < 8  # as prose may
