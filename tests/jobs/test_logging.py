"""What reaches W&B and the CSV files, and what must not."""

import csv
import json
from types import SimpleNamespace

import pytest
import wandb

from configs.schema import WandbConfig
from lightning_modules.loggers import WandbRun
from tests.jobs.support import TRAIN, assert_same_run, finish, rows, start, train

KEY = "0123456789abcdef" * 2 + "01234567"


@pytest.fixture
def service(monkeypatch):
    """W&B's entry points, replaced by a record of the calls."""
    record = SimpleNamespace(inits=[], logs=[], credentials=False, down=())

    def init(**arguments):
        record.inits.append(arguments)
        if arguments["mode"] in record.down:
            raise ConnectionError(f"bad key {KEY}")
        ignore = lambda *args, **kwargs: None  # noqa: E731
        return SimpleNamespace(log=record.logs.append, finish=ignore, define_metric=ignore, url="url", dir="a/files")

    monkeypatch.setattr(wandb, "init", init)
    monkeypatch.setattr(wandb, "login", lambda *, prompt, verify: not prompt and record.credentials)
    return record


@pytest.mark.parametrize(
    ("variable", "credentials", "down", "modes"),
    [
        (None, False, (), ["offline"]),
        (None, True, (), ["online"]),
        (None, True, ("online",), ["online", "offline"]),
        ("offline", True, (), ["offline"]),
        ("disabled", True, (), []),
    ],
)
def test_it_is_online_only_with_credentials(service, monkeypatch, tmp_path, caplog, variable, credentials, down, modes):
    monkeypatch.setenv("WANDB_MODE", variable) if variable else monkeypatch.delenv("WANDB_MODE")
    service.credentials, service.down = credentials, down
    WandbRun(WandbConfig(), "id", tmp_path, {})
    assert [arguments["mode"] for arguments in service.inits] == modes
    assert KEY not in caplog.text


def test_a_resumed_run_continues_the_same_wandb_run_with_the_same_rows_as_the_csv(service, small, tmp_path):
    service.credentials = True
    online = [*small, "logger.wandb.mode=online", f"run_dir={tmp_path}"]
    train(*online, "stages.irl.epochs=1")
    train(*online, "resume=true")
    run_id = json.loads((tmp_path / "run.json").read_text())["id"]
    assert [(arguments["id"], arguments["resume"]) for arguments in service.inits] == [(run_id, "allow")] * 2
    assert [{key: row[key] for key in row if "env/" not in key} for row in service.logs] == rows(tmp_path)


@pytest.mark.parametrize(
    ("setting", "uploaded"), [("seed=42", False), ("logger.wandb.upload_text=true", True), ("data.root=null", True)]
)
def test_text_from_a_users_own_data_is_uploaded_only_on_request(service, small, tmp_path, setting, uploaded):
    train(*small, "data.train_size=8", "logger.wandb.mode=offline", setting, f"run_dir={tmp_path}")
    tables = [row["samples"] for row in service.logs if "samples" in row]
    assert ["Tea with milk, please." in table.get_column("description") for table in tables] == [True] * uploaded


@pytest.mark.parametrize("broken", ["init", "log"])
def test_a_wandb_failure_does_not_end_the_run(service, small, finished, tmp_path, caplog, broken):
    class Refusing(list):
        def append(self, row):
            raise RuntimeError

    service.down, service.logs = ["offline"] * (broken == "init"), Refusing()
    assert_same_run(finished, train(*small, "logger.wandb.mode=offline", f"run_dir={tmp_path}"))
    assert caplog.text.count("W&B failed") == 1


def test_descriptions_stay_text_in_the_terminal_and_in_a_spreadsheet(small, own_corpus, tmp_path, capsys):
    text = '=HYPERLINK("x") [/red] :smile: \x1b[2J'
    example = json.loads((own_corpus / "val.jsonl").read_text().splitlines()[0]) | {"description": text}
    (own_corpus / "val.jsonl").write_text(json.dumps(example))
    run = train(*small, f"data.root={own_corpus}", f"run_dir={tmp_path / 'run'}")
    with (run / "samples.csv").open(newline="") as file:
        assert next(csv.DictReader(file))["description"] == f"'{text}"
    assert text.replace("\x1b", " ") in capsys.readouterr().out


def test_the_real_client_logs_offline_and_writes_no_secret(small, tmp_path):
    command = [*TRAIN, *small, "logger.wandb.mode=offline", "logger.wandb.upload_text=true", "run_dir=run"]
    output = finish(start(command, tmp_path, WANDB_API_KEY=KEY))
    (log,) = tmp_path.glob("run/wandb/offline-run-*/*.wandb")
    for key in ("train/loss", "train/component/lcs", "weight/lcs", "train/effective_sample_size", "env/checks"):
        assert key.encode() in log.read_bytes()
    (table,) = log.parent.glob("files/media/table/samples*.json")
    assert len(json.loads(table.read_text())["data"]) == 5
    assert KEY not in output
    assert not [path for path in tmp_path.rglob("*") if path.is_file() and KEY.encode() in path.read_bytes()]
    assert [path.name for path in tmp_path.iterdir()] == ["run"]
