"""`errands env`: the services that stand in for an environment. Nothing here imports torch."""

import logging
from collections.abc import Coroutine
from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from envs.errors import InputError
from errands.cli.check import STARTER_ROOT

if TYPE_CHECKING:
    from envs.example import Example
    from envs.protocol import Environment
    from envs.remote.access import Endpoint

app = typer.Typer(help="Serve an environment, verify one, or put one in a virtual machine.", no_args_is_help=True)

Root = Annotated[
    Path | None, typer.Option(help="The household's catalogue and scenes.", show_default="the starter corpus")
]
Host = Annotated[str, typer.Option(help="Where to listen. Any but loopback needs TLS. unix:PATH is a Unix socket.")]
Port = Annotated[int, typer.Option(min=0, max=65535, help="0 takes a free one.")]
TokenFile = Annotated[Path | None, typer.Option(help="The shared secret.", show_default="generated for this user")]
CertFile = Annotated[Path | None, typer.Option(help="A PEM certificate, to serve with TLS.")]
KeyFile = Annotated[Path | None, typer.Option(help="Its private key, if that is in another file.")]
CaFile = Annotated[Path | None, typer.Option(help="PEM certificates to trust when calling a service with TLS.")]
Timeout = Annotated[float, typer.Option(min=0.1, max=86400, help="The most seconds for one reset or command.")]
Join = Annotated[str | None, typer.Option(metavar="HOST:PORT", help="A running cache to work for.")]
Advertise = Annotated[
    str | None, typer.Option(metavar="HOST:PORT", help="Where that cache finds this.", show_default="--host:--port")
]
LOOPBACK = "127.0.0.1"


class Driver(StrEnum):
    PROCESS = "process"
    QEMU = "qemu"
    COMMAND = "command"


def listen_at(host: str, port: int, token_file: Path | None, cert: Path | None, key: Path | None) -> "Endpoint":
    from envs.remote.access import Address, Endpoint, read_token

    address = Address.parse(host if host.startswith("unix:") else f"{host}:{port}")
    return Endpoint.to_serve(address, read_token(token_file, create=True), cert, key)


def run_service(service: Coroutine[Any, Any, None]) -> None:
    from envs.remote.connection import log
    from envs.remote.server import run_until_signalled

    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%Y-%m-%d %H:%M:%S"))
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    log.propagate = False
    run_until_signalled(service)


def _host(
    environment: "Environment", endpoint: "Endpoint", join: str | None, advertise: str | None, ca_file: Path | None
) -> None:
    from envs.remote.access import Endpoint
    from envs.remote.hosting import serve_environment

    cache = Endpoint.to_call(join, endpoint.token, ca_file) if join else None
    run_service(serve_environment(environment, endpoint, cache, advertise))


@app.command()
def serve(
    environment: Annotated[str, typer.Argument(help="A built-in's name, or file.py:name.")] = "household",
    root: Root = None,
    join: Join = None,
    advertise: Advertise = None,
    host: Host = LOOPBACK,
    port: Port = 7100,
    token_file: TokenFile = None,
    cert_file: CertFile = None,
    key_file: KeyFile = None,
    ca_file: CaFile = None,
) -> None:
    """Put an environment behind the wire protocol."""
    from envs.registry import open_environment

    endpoint = listen_at(host, port, token_file, cert_file, key_file)
    _host(open_environment(environment, root or STARTER_ROOT), endpoint, join, advertise, ca_file)


@app.command()
def verify(
    address: Annotated[str, typer.Argument(help="HOST:PORT or unix:PATH.")],
    examples: Annotated[
        Path | None, typer.Option(help="A data file whose first worlds and programs are tried.", show_default=False)
    ] = None,
    world: Annotated[str | None, typer.Option(help="Or a world as JSON, in which to try made-up commands.")] = None,
    patience: Annotated[float, typer.Option(min=0, max=86400, help="Seconds to keep trying to connect.")] = 3.0,
    timeout: Timeout = 120.0,
    token_file: TokenFile = None,
    ca_file: CaFile = None,
) -> None:
    """Check that a service keeps the protocol and the contract, determinism included."""
    from envs.remote.access import Endpoint, read_token
    from envs.remote.environment import RemoteEnvironment
    from envs.remote.verify import service_problems

    environment = RemoteEnvironment(Endpoint.to_call(address, read_token(token_file), ca_file), patience, timeout)
    name = environment.info.name
    if problems := service_problems(environment, _examples(environment, examples, world)):
        typer.echo("\n- ".join([f"'{name}' at {address} breaks the contract:", *problems]))
        raise typer.Exit(1)
    typer.echo(f"'{name}' at {address} keeps the contract.")


def _examples(environment: "Environment", file: Path | None, world: str | None) -> list["Example"]:
    from datamodules.corpus.checks import Checks
    from datamodules.corpus.rows import read_rows
    from envs.example import Example
    from envs.household.reading import decode_json
    from envs.protocol import World

    if file and world:
        raise InputError("Give --examples or --world, not both.")
    checks = Checks(environment)
    if file:
        return [checks.example(row, True) for row in read_rows(file, "example")[:4]]
    if world:
        return [Example("made up", "", world=checks.world(decode_json(world, "--world", Any), "--world"))]
    if environment.info.name == "household":
        with suppress(InputError):  # it may have other scenes
            return _examples(environment, STARTER_ROOT / "val.jsonl", None)
    try:
        environment.validate(World.of(None))
    except InputError as error:
        raise InputError(f"Give --examples or --world, since the default was refused: {error}") from error
    return []


@app.command()
def relay(
    agent: Annotated[str, typer.Option(help="The agent in the machine: HOST:PORT or unix:PATH.")],
    reset_service: Annotated[str, typer.Option(help="The service that restores the machine.")] = f"{LOOPBACK}:7300",
    agent_token_file: Annotated[
        Path | None, typer.Option(help="A token for the agent alone.", show_default="--token-file")
    ] = None,
    patience: Annotated[
        float, typer.Option(min=0.1, max=86400, help="Seconds to wait for the agent's return.")
    ] = 100.0,
    timeout: Timeout = 60.0,
    join: Join = None,
    advertise: Advertise = None,
    host: Host = LOOPBACK,
    port: Port = 7200,
    token_file: TokenFile = None,
    cert_file: CertFile = None,
    key_file: KeyFile = None,
    ca_file: CaFile = None,
) -> None:
    """Serve an agent whose machine is restored at every reset, over a connection that stays up."""
    from envs.remote.access import Endpoint, read_token
    from envs.remote.relay import Relay

    endpoint = listen_at(host, port, token_file, cert_file, key_file)
    guest = Endpoint.to_call(agent, read_token(agent_token_file) if agent_token_file else endpoint.token, ca_file)
    resets = Endpoint.to_call(reset_service, endpoint.token, ca_file)
    _host(Relay(guest, resets, patience, timeout), endpoint, join, advertise, ca_file)


@app.command()
def reset_service(
    driver: Annotated[Driver, typer.Argument(help="Restart a process, restore a QEMU snapshot or run a command.")],
    arguments: Annotated[list[str] | None, typer.Argument(help="After --: the program and its arguments.")] = None,
    qmp: Annotated[str | None, typer.Option(help="QEMU's QMP socket: unix:PATH or HOST:PORT on loopback.")] = None,
    snapshot: Annotated[str, typer.Option(help="The name of QEMU's snapshot.")] = "ready",
    save: Annotated[bool, typer.Option("--save", help="First make that snapshot, from the machine as it is.")] = False,
    timeout: Timeout = 120.0,
    host: Host = LOOPBACK,
    port: Port = 7300,
    token_file: TokenFile = None,
    cert_file: CertFile = None,
    key_file: KeyFile = None,
) -> None:
    """Put a machine or a process back as it began, whenever a relay asks."""
    from envs.remote.access import Address
    from envs.remote.resetting.programs import RestartProcess, RunCommand
    from envs.remote.resetting.qemu import QemuSnapshot
    from envs.remote.resetting.service import serve_resets

    endpoint = listen_at(host, port, token_file, cert_file, key_file)
    if driver is not Driver.QEMU:
        if qmp or save or not arguments:
            raise InputError(f"The {driver} driver takes a program after --, and none of QEMU's options.")
        program = (RestartProcess if driver is Driver.PROCESS else RunCommand)(arguments)
        return run_service(serve_resets(program, endpoint, timeout))
    if arguments or not qmp:
        raise InputError("The qemu driver takes --qmp, and no program.")
    machine = QemuSnapshot(Address.parse(qmp), snapshot)

    async def service() -> None:
        if save:
            await machine.save()
        await serve_resets(machine, endpoint, timeout)

    run_service(service())
