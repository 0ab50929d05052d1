"""Every example in the README and the docs runs, and every name and link in them is real."""

import doctest
import pkgutil
import re
import runpy
import shlex
from pathlib import Path

import pytest

from reports.cli import main
from verify.suite import TOPICS, claims

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(pycon|console|toml)\n(.*?)^```", re.DOTALL | re.MULTILINE)
NEEDS_HOURS_OR_A_CLUSTER = {"--full", "--scheduler"}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    for kind, text in BLOCK.findall(page.read_text("utf-8")):
        if kind == "pycon":
            example = doctest.DocTestParser().get_doctest(text, names, page.name, str(page), 0)
            runner.run(example, clear_globs=False)
            names = example.globs
        elif named := kind == "toml" and re.match(r"# (\S+\.toml)", text):
            Path(named[1]).write_text(text, "utf-8")
        for line in re.findall(r"^\$ evobound (.*)", text.replace("\\\n", " "), re.MULTILINE):
            if not NEEDS_HOURS_OR_A_CLUSTER & set(arguments := shlex.split(line, comments=True)):
                assert main(arguments) == 0, line
    assert runner.failures == 0


def test_links_lead_somewhere():
    for page in PAGES:
        for target in re.findall(r"\]\(([\w./-]+\.(?:md|png))", page.read_text("utf-8")):
            assert (page.parent / target).exists(), (page.name, target)


def test_the_index_names_real_functions_and_claims():
    known = {name for topic in TOPICS for name in claims(topic)}
    text = (ROOT / "docs/index-of-results.md").read_text("utf-8")
    rows = re.findall(r"\| `([\w.]+)` \| `([\w.]+)` \|", text)
    for function, _ in rows:
        pkgutil.resolve_name(function)
    assert {claim for _, claim in rows} == known


def test_the_api_reference_is_current():
    made = runpy.run_path(ROOT / "docs/make_api.py")
    assert made["PAGE"].read_text("utf-8") == made["page"](), "run python docs/make_api.py"
