"""Tokens, addresses and TLS."""

import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from envs.errors import EnvironmentFailure, InputError
from envs.remote import connect
from envs.remote.access import Address, Endpoint, default_token_file, read_token
from envs.remote.hosting import hosting
from tests.remote.services import Threaded
from tests.remote.toy import ask


def certificate(folder, name):
    cert, key = folder / f"{name}.pem", folder / f"{name}.key"
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=errands"
    names = ["-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run([*request.split(), *names, "-keyout", key, "-out", cert], check=True, capture_output=True)
    return cert, key


def test_one_private_token_is_generated_however_many_start_at_once():
    with ThreadPoolExecutor(8) as threads:
        (token,) = set(threads.map(read_token, [None] * 8))
    path = default_token_file()
    assert len(token) == 64 and path.stat().st_mode & 0o777 == 0o600 and list(path.parent.iterdir()) == [path]
    assert token not in repr(Endpoint.to_call("127.0.0.1:1", token))


@pytest.mark.parametrize(
    ("text", "mode", "message"), [("a" * 32, 0o644, "chmod 600"), ("\n", 0o600, "under 16"), (None, 0, "No such file")]
)
def test_an_unsafe_or_missing_token_file_is_refused(tmp_path, text, mode, message):
    path = tmp_path / "token"
    if text:
        path.write_text(text)
        path.chmod(mode)
    with pytest.raises(InputError, match=message):
        connect("127.0.0.1:1", str(path))


def test_nothing_is_done_without_the_token(services, shelf, tmp_path):
    service = services.host(shelf)
    read_token(tmp_path / "other", create=True)
    with pytest.raises(InputError, match="the token is wrong"):
        ask(connect(service.address, str(tmp_path / "other")), "a")
    for request, message in (({"op": "reset", "world": 1}, "'hello'"), ({"op": "hello", "version": 2}, "version 1")):
        raw = services.raw(service, greet=False)
        error = raw.ask(**request)["error"]
        assert error["kind"] == "denied" and message in error["message"] and raw.lines.read() == b""
    assert shelf.steps == ""


@pytest.mark.parametrize("text", ["0.0.0.0:7000", "[::]:7000", "192.0.2.1:7000", "localhost.example:7000"])
def test_any_address_but_loopback_takes_tls_on_both_sides(text):
    assert Endpoint.to_call(text, "token").tls.check_hostname
    with pytest.raises(InputError, match="needs TLS"):
        Endpoint.to_serve(Address.parse(text), "token")


def test_addresses():
    for text in ("127.0.0.1:7000", "[::1]:7000", "localhost:1", "unix:/run/a:b"):
        assert str(Address.parse(text)) == text and Endpoint.to_call(text, "token").tls is None
    for text in ("7000", ":7000", "host", "host:", "host:70000", "host:-1", "unix:"):
        with pytest.raises(InputError, match="HOST:PORT"):
            Address.parse(text)


def test_tls_serves_only_those_who_trust_the_certificate(services, shelf, tmp_path):
    (cert, key), (stranger, wrong_key) = certificate(tmp_path, "ours"), certificate(tmp_path, "theirs")
    place = Address("127.0.0.1", 0)
    with pytest.raises(InputError, match="Cannot use the certificate"):
        Endpoint.to_serve(place, read_token(None), cert, wrong_key)
    service = services.own(Threaded(hosting(shelf, Endpoint.to_serve(place, read_token(None), cert, key))))
    with pytest.raises(InputError, match="is not trusted"):
        ask(connect(service.address, ca_file=str(stranger)), "b")
    with pytest.raises(EnvironmentFailure, match="if it uses TLS"):
        ask(connect(service.address, patience=0), "c")
    assert ask(services.own(connect(service.address, ca_file=str(cert))), "a").executable
    assert ask(services.learner(services.cache(service.address, ca_file=cert)), "d").executable
    assert shelf.steps == "|a|d"


def test_a_unix_socket_is_private_and_is_removed(services, shelf, tmp_path):
    path = tmp_path / "s"
    service = services.own(Threaded(hosting(shelf, Endpoint(Address(str(path), None), read_token(None)))))
    assert ask(services.learner(service), "a").executable and path.stat().st_mode & 0o777 == 0o600
    service.close()
    assert not path.exists()
