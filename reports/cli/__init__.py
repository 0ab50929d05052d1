"""The ``evobound`` command. Commands import numeric libraries only when they run."""

import sys
from collections.abc import Sequence

import typer

from reports.cli import checks, runtime, simulate, sparsity, study, takeover

app = typer.Typer(
    help="Certified runtime bounds for evolutionary algorithms, checked by simulation.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for _module in (runtime, simulate, sparsity, takeover, study, checks):
    for _command in _module.COMMANDS:
        app.command()(_command)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command and return its exit status: 2 for bad input, 130 after Ctrl-C."""
    arguments = sys.argv[1:] if arguments is None else arguments
    try:
        return app(list(arguments) or ["--help"], "evobound", standalone_mode=False) or 0
    except typer.TyperException as error:
        message = error.format_message()
    except (ValueError, OSError) as error:
        message = str(error)
    print("evobound:", " ".join(message.split()), file=sys.stderr)
    return 2
