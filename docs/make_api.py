"""docs/api.md, from the docstrings. ``python docs/make_api.py`` writes it."""

import inspect
import re
from pathlib import Path

import reports
import sim
import sim.studies
import theory
import verify

PAGE = Path(__file__).with_name("api.md")


def signature(item):
    """The call as a user types it, without annotations."""
    parameters = [
        x.replace(annotation=x.empty)
        for x in inspect.signature(item).parameters.values()
        if x.name != "self" and not x.name.startswith("_")
    ]
    return re.sub(r"<function (\w+) at \w+>", r"\1", str(inspect.Signature(parameters)))


def description(item):
    prose, prompt, example = inspect.getdoc(item).partition(">>>")
    prose = prose.strip().replace("``", "`")
    return f"{prose}\n\n```python\n{prompt}{example}\n```" if prompt else prose


def entry(package, name):
    item = getattr(package, name)
    is_called = not inspect.isclass(item) or not (
        issubclass(item, BaseException | str) or hasattr(item, "table")
    )
    lines = [
        f"### `{package.__name__}.{name}{signature(item) if is_called else ''}`",
        description(item),
    ]
    if inspect.isclass(item) and not issubclass(item, BaseException | str):
        fields = [x for x in getattr(item, "__dataclass_fields__", ()) if not x.startswith("_")]
        members = [
            f"- `{key}{signature(x) if callable(x) else ''}`: "
            + " ".join(x.__doc__.split("\n\n")[0].replace("``", "`").split())
            for key, x in vars(item).items()
            if not key.startswith("_")
            and key not in fields
            and (inspect.isfunction(x) or hasattr(x, "__get__"))
            and x.__doc__
        ]
        if fields and not is_called:
            members.insert(0, "- Fields: " + ", ".join(f"`{x}`" for x in fields) + ".")
        lines += ["\n".join(members)] * bool(members)
    return "\n\n".join(lines)


def page():
    parts = [
        "# API reference",
        "Made from the docstrings. Wrong arguments raise a `ValueError` that names them.",
    ]
    for package in (theory, sim, sim.studies, verify, reports):
        parts += [f"## {package.__name__}", package.__doc__]
        names = sorted(package.__all__, key=str.casefold)
        parts += [entry(package, name) for name in names if callable(getattr(package, name))]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
