"""`errands study`."""

from pathlib import Path
from typing import Annotated

import typer

from envs.errors import InputError
from errands.cli.results import Format, print_rows, runs_and_settings

app = typer.Typer(help="Have people rate the programs of two runs, blind.", no_args_is_help=True)


@app.command()
def export(
    arguments: Annotated[
        list[str],
        typer.Argument(metavar="BASELINE RUN [KEY=VALUE]...", help="Two run folders, and settings such as split=test."),
    ],
    out: Annotated[Path, typer.Option(help="A new folder for the sheets and their key.")] = Path("study"),
    tasks: Annotated[int, typer.Option(min=1, help="Rows on each sheet, at most.")] = 50,
    raters: Annotated[int, typer.Option(min=1, max=1000, help="How many sheets.")] = 5,
    seed: Annotated[int, typer.Option(min=0, help="Decides the tasks, their order and the programs' sides.")] = 0,
    differing: Annotated[
        bool, typer.Option("--differing", help="Only tasks on which the two programs differ.")
    ] = False,
) -> None:
    """Write a sheet for each rater, and a key that the raters must not see."""
    from errands.report.results import open_results
    from errands.study.export import draw, pairs_of, require_unused, write_study
    from errands.study.key import KEY, SHEETS

    folders, overrides = runs_and_settings(arguments)
    if (count := len({folder.resolve() for folder in folders})) != 2:
        raise InputError(f"A study compares two different runs, not {count}.")
    require_unused(out)
    first, second = open_results(folders, overrides)
    pairs = pairs_of(first, second)
    if differing and not (pairs := {task: pair for task, pair in pairs.items() if len(set(pair.programs)) == 2}):
        raise InputError(f"{first.label} and {second.label} wrote the same program for every task.")
    key = draw(first, second, pairs, tasks, raters, seed)
    write_study(key, out)
    same = sum(len(set(pair.programs)) == 1 for pair in key.tasks.values())
    typer.echo(f"Drew {len(key.tasks)} of {len(pairs)} tasks. On {same} of them, the two programs are the same.")
    typer.echo(f"Give each rater the instructions and a sheet of their own: {out / SHEETS}")
    typer.echo(f"Keep from them: {out / KEY}")


@app.command()
def score(
    study: Annotated[Path, typer.Argument(help="A study's folder, or its key.json.")],
    sheets: Annotated[
        list[Path] | None, typer.Argument(help="Filled sheets, or folders of them.", show_default="the study's own")
    ] = None,
    output: Annotated[Format, typer.Option("--format")] = Format.TABLE,
) -> None:
    """Turn filled sheets into mean ratings, preference counts and a binomial test."""
    from errands.study.answers import read_answers
    from errands.study.key import KEY, SHEETS, read_key
    from errands.tables import printable

    path = study if study.suffix == ".json" and not study.is_dir() else study / KEY
    key = read_key(path)
    answers = read_answers(key, sheets or [path.with_name(SHEETS)])
    from errands.study.table import Tally

    tally = Tally(key, answers)
    print_rows(output, tally.text_rows(), tally.number_rows())
    for note in tally.notes():
        typer.echo(printable(note), err=True)
