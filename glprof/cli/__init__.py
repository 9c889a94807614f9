"""The `glprof` command. Each public module here holds one command, as a function of the module's name."""

import importlib
import os
import pkgutil
import signal
import sys

import typer

from glprof_protocol.errors import GlprofError

ERROR_STATUS = 2


def main() -> None:
    # numpy's pool of threads would only compete with the profiled program.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        application(sys.argv[1:2])(prog_name="glprof")
    except GlprofError as error:
        _fail(str(error))
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror or error}.")
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)


def application(first_argument: list[str]) -> typer.Typer:
    commands = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    commands.callback()(_glprof)
    names = [module.name for module in pkgutil.iter_modules(__path__) if not module.name.startswith("_")]
    # Only the command asked for is loaded, which makes it start sooner.
    for name in [name for name in names if name in first_argument] or names:
        module = importlib.import_module(f"{__name__}.{name}")
        commands.command(name, context_settings=getattr(module, "CONTEXT_SETTINGS", None))(getattr(module, name))
    return commands


def _glprof() -> None:
    """A remote profiler for unmodified OpenGL programs on Linux."""


def _fail(message: str) -> None:
    print(f"glprof: {message}", file=sys.stderr)
    sys.exit(ERROR_STATUS)
