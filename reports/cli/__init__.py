"""The ``evobound`` command. Commands import numeric libraries only when they run."""

import atexit
import gc
import sys
import traceback
from collections import Counter
from collections.abc import Sequence
from typing import Any

import typer
from typer.core import TyperCommand

from reports.cli import checks, model, papers, runtime, study
from reports.cli.output import spell_out_on

#: Exit statuses. 1 is for a refuted claim or a rejected certificate, and for nothing else.
BAD_INPUT, CRASHED, PIPE_CLOSED = 2, 3, 141


class _Command(TyperCommand):
    """Refuses an option that is given twice, of which typer would keep the last value."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if any(each.name == "problem" for each in self.params) and "--help" not in args:
            self.params += model.further_options(self.params)
        _, _, given = self.make_parser(ctx).parse_args(list(args))
        for option, count in Counter(given).items():
            if count > 1 and not (option.multiple or getattr(option, "is_flag", False)):
                raise ValueError(f"{option.opts[0]} must be given once, not {count} times")
        return super().parse_args(ctx, args)


app = typer.Typer(
    help="Certified runtime bounds for evolutionary algorithms, checked by simulation.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
_COMMANDS: tuple[Any, ...] = (
    *(runtime.bound, runtime.compare, runtime.progress, runtime.check, runtime.advise),
    *(runtime.simulate, model.problems, papers.sparsity, papers.threshold, papers.takeover),
    *(study.study, study.export, study.plot, checks.verify, checks.report, checks.errata),
)
for _command in _COMMANDS:
    # Left to itself, typer cuts a summary short where it could wrap it.
    app.command(cls=_Command, short_help=(_command.__doc__ or "").partition("\n")[0])(_command)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command and return its exit status: 2 for bad input, 3 after a crash."""
    spell_out_on(sys.stdout, sys.stderr)
    if arguments is None:  # the process is ours
        arguments = sys.argv[1:]
        # The libraries' objects live to the end. To search them for cycles, while they load and
        # again at exit, would take a quarter of a short command's time.
        gc.set_threshold(200_000)
        atexit.register(gc.freeze)
    try:
        return app(list(arguments) or ["--help"], "evobound", standalone_mode=False) or 0
    except SystemExit as stop:
        if isinstance(stop.__context__, BrokenPipeError):  # typer would exit with 1
            return PIPE_CLOSED
        raise
    except typer.TyperException as error:
        _complain(error.format_message())
    except (ValueError, OSError) as error:
        _complain(str(error))
    except MemoryError:
        _complain("out of memory: try a smaller n or λ, or fewer workers")
        return CRASHED
    except Exception:
        traceback.print_exc()
        _complain("this is a fault in evobound, and says nothing about your claim")
        return CRASHED
    return BAD_INPUT


def _complain(message: str) -> None:
    print("evobound:", " ".join(message.split()), file=sys.stderr)
