"""`errands cache`: the shared, persistent cache. Nothing here imports torch."""

import json
from functools import partial
from pathlib import Path
from typing import Annotated

import msgspec
import typer

from envs.errors import InputError
from errands.cli import env
from errands.cli.check import STARTER_ROOT

app = typer.Typer(help="Share environments, and all that they have answered, among learners.", no_args_is_help=True)


def _default_store() -> Path:
    from datamodules.storage import cache_dir

    return cache_dir() / "verdicts.sqlite"


@app.command()
def serve(
    workers: Annotated[int, typer.Option(min=0, max=256, help="How many local environments to start and stop.")] = 0,
    environment: Annotated[str, typer.Option("--env", help="What they run: a name, or file.py:name.")] = "household",
    root: env.Root = None,
    connect: Annotated[
        list[str] | None, typer.Option(metavar="HOST:PORT", help="An environment or relay to use. May be repeated.")
    ] = None,
    store: Annotated[Path | None, typer.Option(help="The SQLite file.", show_default="in the user's cache")] = None,
    max_mb: Annotated[int, typer.Option(min=1, help="The bound on its size.")] = 2000,
    recheck: Annotated[float, typer.Option(min=0, max=1, help="The share of checks to run again.")] = 0.01,
    recheck_wait: Annotated[
        float, typer.Option(min=0, max=3600, help="Seconds to wait at each step of a second try after a mismatch.")
    ] = 1.0,
    mismatch_limit: Annotated[
        float, typer.Option(min=0, max=1, help="The mismatch rate past which an environment leaves service.")
    ] = 0.1,
    timeout: env.Timeout = 120.0,
    host: env.Host = env.LOOPBACK,
    port: env.Port = 7000,
    token_file: env.TokenFile = None,
    cert_file: env.CertFile = None,
    key_file: env.KeyFile = None,
    ca_file: env.CaFile = None,
) -> None:
    """Answer learners from a store, and pass what it lacks to environments."""
    from envs.registry import open_environment
    from envs.remote.caching.audit import Audit
    from envs.remote.caching.service import Cache

    if not workers and (root or environment != "household"):
        raise InputError("--env and --root say what the workers run. Add --workers N.")
    cache = Cache(
        endpoint=env.listen_at(host, port, token_file, cert_file, key_file),
        store=store or _default_store(),
        max_bytes=max_mb * 1_000_000,
        environments=connect or (),
        workers=[partial(open_environment, environment, root or STARTER_ROOT)] * workers,
        ca_file=ca_file,
        timeout=timeout,
        audit=Audit(recheck, recheck_wait, mismatch_limit),
    )
    env.run_service(cache.serve())


@app.command()
def stats(
    address: Annotated[str | None, typer.Option(help="A running cache.", show_default=f"{env.LOOPBACK}:7000")] = None,
    store: Annotated[Path | None, typer.Option(help="Or a store, whether or not a cache has it open.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    token_file: env.TokenFile = None,
    ca_file: env.CaFile = None,
) -> None:
    """Show hits, misses, the time saved, and the state of each environment."""
    from envs.remote import wire
    from envs.remote.access import Endpoint, read_token
    from envs.remote.caching.stats import Report
    from envs.remote.caching.store import read_report
    from envs.remote.link import call_once
    from errands.tables import print_table

    if address and store:
        raise InputError("Give --address or --store, not both.")
    if store:
        report = read_report(store)
    else:
        endpoint = Endpoint.to_call(address or f"{env.LOOPBACK}:7000", read_token(token_file), ca_file)
        report = call_once(endpoint, wire.Stats(), Report, timeout=60)
    counts = report.counts
    if as_json:
        figures = msgspec.to_builtins(report)
        return print(json.dumps(figures.pop("counts") | {"seconds_saved": counts.seconds_saved} | figures))
    lines = {
        "hits": f"{counts.hits:,} ({counts.hits / (counts.hits + counts.misses or 1):.1%})",
        "misses": f"{counts.misses:,}, which took {counts.seconds:,.1f} s",
        "time saved": f"about {counts.seconds_saved:,.1f} s",
        "steps sent": f"{counts.resets:,} resets, {counts.commands:,} commands",
        "re-checks": f"{counts.rechecks:,}, with {counts.mismatches:,} mismatches",
        "store": f"{report.entries:,} entries in {report.bytes / 1e6:,.1f} MB, {counts.evicted:,} evicted",
    }
    typer.echo("\n".join(f"{name:<12}{value}" for name, value in lines.items()))
    if report.environments:
        typer.echo()
        rows = [list(map(str, msgspec.structs.astuple(member))) for member in report.environments]
        print_table([["environment", "state", "misses", "re-checks", "mismatches"], *rows])
