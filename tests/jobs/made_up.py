"""Run folders with predictions that a test chooses, and ways to read what `report` and `study` make of them."""

import json
import shutil
from html.parser import HTMLParser

from typer.testing import CliRunner

from errands.cli import app
from tests.jobs.support import REPOSITORY

STORED = REPOSITORY / "tests" / "stored" / "format-1-factored"
MARKUP = '=1+1 </script><img id="planted" src=x onerror="console.error(1)"><!-- & "é"'


def errands(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def task(name, program=("[Open] <a>",), expert=("[Open] <a>",), **fields):
    defaults = {"description": f"Task {name}", "mean_lcs": 1.0, "executability": float("fail_index" not in fields)}
    return {"id": str(name), "program": list(program), "expert": list(expert)} | defaults | fields


def made_up_run(folder, tasks):
    """It has no checkpoint and no data, so nothing could evaluate it."""
    folder.mkdir(parents=True)
    for name in ("run.json", "config.yaml", "metrics.csv"):
        shutil.copy(STORED / name, folder)
    content = {"format": 1, "epoch": 1, "checkpoint": "", "predictions": tasks}
    (folder / "validation.json").write_text(json.dumps(content))
    return folder


class Page(HTMLParser):
    """A report's `elements`, the cells of its `tables` by id, and the `listing` that its script draws."""

    def __init__(self, path):
        super().__init__()
        self.elements, self.tables, self.listing, self._cell = [], {}, None, None
        self.text = path.read_text(encoding="utf-8")
        self.feed(self.text)

    def handle_starttag(self, tag, attrs):
        self.elements.append((tag, dict(attrs)))
        if tag == "table":
            self._rows = self.tables[dict(attrs)["id"]] = []
        elif tag == "tr":
            self._rows.append([])
        elif tag in ("td", "th"):
            self._cell = []

    def handle_endtag(self, tag):
        if tag in ("td", "th"):
            self._rows[-1].append(" ".join(" ".join(self._cell).split()))
            self._cell = None

    def handle_data(self, data):
        if self._cell is not None:
            self._cell.append(data)
        elif self.listing is None and self.elements and self.elements[-1][1].get("id") == "listing":
            self.listing = json.loads(data)


def report(folder, *arguments):
    errands("report", *arguments, f"--out={folder / 'report.html'}")
    return Page(folder / "report.html")
