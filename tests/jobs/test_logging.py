"""What reaches W&B and the CSV files, and what must not."""

import csv
import json
import shutil
from types import SimpleNamespace

import pytest
import wandb

import errands
from configs.schema import WandbConfig
from lightning_modules.loggers import WandbRun
from tests.jobs.made_up import report
from tests.jobs.support import TRAIN, assert_same_run, finish, rows, start, train

KEY = "0123456789abcdef" * 2 + "01234567"


@pytest.fixture
def service(monkeypatch):
    """W&B's entry points, replaced by a record of the calls."""
    record = SimpleNamespace(inits=[], logs=[], artifacts=[], credentials=False, down=())

    def init(**arguments):
        record.inits.append(arguments)
        if arguments["mode"] in record.down:
            raise ConnectionError(f"bad key {KEY}")
        ignore = lambda *args, **kwargs: None  # noqa: E731
        run = SimpleNamespace(log=record.logs.append, finish=ignore, define_metric=ignore, url="url", dir="a/files")
        run.log_artifact = lambda artifact, aliases: record.artifacts.append(artifact)
        return run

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
    epochs = [{key: row[key] for key in row if "env/" not in key} for row in service.logs if "epoch" in row]
    assert epochs == rows(tmp_path)
    assert service.logs[-2]["best/mean_lcs"] == max(row["val/mean_lcs"] for row in epochs)


@pytest.mark.parametrize("sweep", ["sweep1", ""])
def test_only_a_sweeps_agent_chooses_the_id_and_resuming_keeps_it(service, small, tmp_path, monkeypatch, sweep):
    settings = [*small, "logger.wandb.mode=offline", "stages.irl.epochs=0", f"run_dir={tmp_path}"]
    monkeypatch.setenv("WANDB_RUN_ID", "trial1")
    monkeypatch.setenv("WANDB_SWEEP_ID", sweep)
    train(*settings)
    monkeypatch.delenv("WANDB_SWEEP_ID")
    train(*settings, "resume=true")
    first, second = (arguments["id"] for arguments in service.inits)
    assert first == second and (first == "trial1") == bool(sweep)


@pytest.mark.parametrize(
    ("settings", "uploaded"),
    [
        ("seed=42", False),
        ("data=files data.root=null env=none data.train={0}/train.jsonl data.val={0}/val.jsonl", False),
        ("logger.wandb.upload_text=true", True),
        ("data.root=null", True),
    ],
)
def test_text_from_a_users_own_data_is_uploaded_only_on_request(service, small, corpus, tmp_path, settings, uploaded):
    own = [setting.format(corpus) for setting in settings.split()]
    train(*small, "data.train_size=8", "stages.irl.epochs=0", "logger.wandb.mode=offline", *own, f"run_dir={tmp_path}")
    sent = str([service.inits, [[getattr(value, "data", value) for value in row.values()] for row in service.logs]])
    assert [text in sent for text in ("Tea with milk, please.", "Make tea", "<kettle>")] == [uploaded] * 3
    assert uploaded or list(service.logs[-1]) == ["scores_by_length"]
    assert not service.artifacts


def test_wandb_gets_the_tables_of_the_report(service, small, tmp_path):
    run = train(*small, "data.root=null", "data.train_size=8", "logger.wandb.mode=offline", f"run_dir={tmp_path / 'a'}")
    page, tables = report(tmp_path, run), service.logs[-1]
    for ours, theirs in (("lengths", "scores_by_length"), ("activities", "scores_by_activity")):
        sent = [[label, str(tasks), f"{mean_lcs:.3f}"] for label, tasks, mean_lcs, *_ in tables[theirs].data]
        assert sent == [row[:3] for row in page.tables[ours][1:]]
    assert [[reason, str(tasks)] for reason, tasks, _ in tables["failures"].data] == page.tables["failures"][1:]
    assert tables["predictions"].get_column("id") == [task["id"] for task in page.listing["tasks"]]


def test_the_artifact_is_a_folder_that_predicts_as_the_run_does(service, small, tmp_path):
    run = train(*small, "logger.wandb.mode=offline", "logger.wandb.upload_checkpoint=true", f"run_dir={tmp_path / 'a'}")
    (artifact,), fetched = service.artifacts, tmp_path / "fetched"
    for name, entry in artifact.manifest.entries.items():
        (fetched / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(entry.local_path, fetched / name)
        assert b"Tea with milk" not in (fetched / name).read_bytes()
    assert (fetched / "checkpoints/best.ckpt").read_bytes() == (run / "checkpoints/best.ckpt").read_bytes()
    assert errands.load(fetched).predict(["Make tea"]) == errands.load(run).predict(["Make tea"])


def test_a_refused_table_or_artifact_costs_nothing_else(service, small, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(wandb, "Table", None)
    monkeypatch.setattr(wandb, "Artifact", None)
    train(*small, "logger.wandb.mode=offline", "logger.wandb.upload_checkpoint=true", f"run_dir={tmp_path}")
    assert "did not get the tables" in caplog.text and "did not get the checkpoint" in caplog.text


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
    command.append("logger.wandb.upload_checkpoint=true")
    output = finish(start(command, tmp_path, WANDB_API_KEY=KEY))
    (log,) = tmp_path.glob("run/wandb/offline-run-*/*.wandb")
    for key in ("train/loss", "train/component/lcs", "weight/lcs", "train/effective_sample_size", "env/checks"):
        assert key.encode() in log.read_bytes()
    (table,) = log.parent.glob("files/media/table/predictions*.json")
    assert len(json.loads(table.read_text())["data"]) == 5
    assert b"checkpoints/best.ckpt" in log.read_bytes()
    assert KEY not in output
    assert not [path for path in tmp_path.rglob("*") if path.is_file() and KEY.encode() in path.read_bytes()]
    assert [path.name for path in tmp_path.iterdir()] == ["run"]
