"""The subcommands that take `key=value` settings."""

from typing import Annotated

import typer

Overrides = Annotated[
    list[str] | None, typer.Argument(metavar="[KEY=VALUE]...", help="Settings, such as seed=1.", show_default=False)
]


def train(
    overrides: Overrides = None,
    multirun: Annotated[bool, typer.Option("-m", "--multirun", help="Train once for each of a=1,2 b=3,4.")] = False,
    show: Annotated[bool, typer.Option("--show", help="Print every setting and stop.")] = False,
) -> None:
    """Train a model, for example: data=virtualhome experiment=paper_irl text=spacy_md"""
    from errands.settings import training_settings

    if show:
        from errands.runs import to_yaml

        typer.echo(to_yaml(training_settings(overrides or [])), nl=False)
    elif multirun:
        from errands.sweeps import run_sweep

        run_sweep(overrides or [])
    else:
        config = training_settings(overrides or [])
        from errands.training import run_training

        run_training(config)


def evaluate(overrides: Overrides = None) -> None:
    """Score a run, for example: run_dir=runs/a split=val decoding.constraint=task out=scores/a"""
    from errands.settings import evaluation_settings

    config = evaluation_settings(overrides or [])
    from errands.evaluation import run_evaluation

    run_evaluation(config)


def prepare(overrides: Overrides = None) -> None:
    """Download and compute all that training with these settings needs, for use with no network."""
    from errands.settings import training_settings

    config = training_settings(overrides or [])
    from errands.assembly import prepare_data

    typer.echo(f"Ready. Data: {prepare_data(config)}")
