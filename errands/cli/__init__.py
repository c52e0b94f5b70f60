"""The `errands` command. Each subcommand imports what it needs when it runs, so that the rest start at once."""

import io
import sys

import typer

from envs.errors import ErrandsError, InputError
from errands.cli import cache, env, jobs, results, study
from errands.cli.check import check
from errands.cli.inspect import inspect
from errands.cli.predict import predict
from errands.cli.report import report

app = typer.Typer(
    help="Train models that turn an instruction into a program that runs.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
data = typer.Typer(help="Fetch and prepare data.", no_args_is_help=True)
app.command()(jobs.train)
app.command()(jobs.evaluate)
app.command()(predict)
app.command()(check)
app.command()(results.compare)
app.command()(results.reproduce)
app.command()(report)
app.add_typer(study.app, name="study")
app.add_typer(data, name="data")
app.add_typer(cache.app, name="cache")
app.add_typer(env.app, name="env")
data.command()(jobs.prepare)
data.command()(inspect)


def main(subcommand: str | None = None) -> None:
    """Run the command line. `sys.argv` stays as it is, since Lightning starts further processes from it."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # a description that the terminal cannot show must not end a job
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app([subcommand, *sys.argv[1:]] if subcommand else None, prog_name="errands")
    except (ErrandsError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
