"use strict";
// Text from a run only ever becomes a text node: nothing here parses HTML.
const PAGE = 25;
const byId = (id) => document.getElementById(id);
const { lines, tasks, activities, failures, noActivity } = JSON.parse(byId("listing").textContent);
const labels = byId("labels").content.children;
const filters = byId("filters").elements;
let found = [];

function make(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children);
  return element;
}

function caption(attempt) {
  const parts = labels.length > 1 ? [labels[attempt.run].cloneNode(true)] : [];
  if ("failsAt" in attempt) parts.push(make("span", "verdict fails", `Fails at step ${attempt.failsAt + 1}`));
  if (attempt.runs) parts.push(make("span", "verdict runs", "Runs"));
  if (attempt.lcs !== null) parts.push(make("span", "", `Mean LCS ${attempt.lcs.toFixed(3)}`));
  if (attempt.steps.every((line, place) => place % 3 || line < 0)) parts.push(make("span", "note", "No commands"));
  if (attempt.cutShort) parts.push(make("span", "note", "Cut short"));
  if (attempt.expertFails) parts.push(make("span", "note", "The expert fails, read without instance numbers"));
  return make("caption", "", ...parts);
}

function alignment(attempt) {
  const body = make("tbody");
  let step = -1;
  for (let place = 0; place < attempt.steps.length; place += 3) {
    const [ours, theirs, paired] = attempt.steps.slice(place, place + 3);
    const predicted = make("td", ours < 0 || paired ? "" : "extra", lines[ours] ?? "");
    const expert = make("td", theirs < 0 || paired ? "" : "missed", lines[theirs] ?? "");
    if (ours >= 0) step += 1;
    body.append(make("tr", "", make("td", "step", ours < 0 ? "" : step + 1), predicted, make("td", "sign", paired ? "=" : ""), expert));
    if (ours >= 0 && step > attempt.failsAt) predicted.classList.add("unreached");
    if (ours >= 0 && step === attempt.failsAt) {
      predicted.className = "failing";
      const reason = make("td", "reason", `Fails: ${attempt.reason ?? attempt.failure}`);
      body.append(make("tr", "", make("td"), Object.assign(reason, { colSpan: 3 })));
    }
  }
  const head = make("tr", "", make("th", "step", "#"), make("th", "", "Predicted"), make("th", "sign"), make("th", "", "Expert"));
  return make("table", "", caption(attempt), make("thead", "", head), body);
}

function card(task) {
  const about = task.activity === noActivity ? task.id : `${task.activity} · ${task.id}`;
  const attempts = make("div", "attempts", ...task.attempts.map(alignment));
  const article = make("article", "panel", make("h3", "", task.description), make("small", "", about), attempts);
  return Object.assign(article, { tabIndex: -1 });
}

function showMore() {
  const shown = byId("tasks").childElementCount;
  const cards = found.slice(shown, shown + PAGE).map(card);
  byId("tasks").append(...cards);
  byId("more").hidden = shown + PAGE >= found.length;
  return cards[0];
}

// Searching ignores case and accents, and takes _ for a space.
const plain = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").replaceAll("_", " ").toLowerCase();
const plainLines = lines.map(plain);

function mentions(task, word) {
  task.text ??= plain([task.id, task.description, task.activity, ...task.attempts.map((each) => each.reason)].join("\n"));
  const inLines = (attempt) => attempt.steps.some((line, place) => place % 3 < 2 && word.lines[line]);
  return task.text.includes(word.text) || task.attempts.some(inLines);
}

function search() {
  const texts = filters.words.value.match(/"[^"]+"|[^\s"]+/g) ?? [];
  const words = texts.map((text) => plain(text.replaceAll('"', ""))).map((text) => ({ text, lines: plainLines.map((line) => line.includes(text)) }));
  const activity = activities[filters.activity.value - 1];
  const outcomes = { "": () => true, runs: (attempt) => attempt.runs, fails: (attempt) => "failsAt" in attempt };
  const outcome = outcomes[filters.failure.value] ?? ((attempt) => attempt.failure === failures[filters.failure.value - 1]);
  found = tasks.filter((task) => (!activity || task.activity === activity) && task.attempts.some(outcome) && words.every((word) => mentions(task, word)));
  const rank = {
    worst: (scores) => Math.min(...scores),
    best: (scores) => -Math.max(...scores),
    gap: (scores) => Math.min(...scores) - Math.max(...scores),
  }[filters.order.value];
  if (rank) {
    for (const task of found) task.rank = rank(task.attempts.map((attempt) => attempt.lcs));
    found.sort((first, second) => first.rank - second.rank);
  }
  byId("count").textContent = `${found.length} of ${tasks.length} tasks.`;
  byId("tasks").replaceChildren();
  showMore();
}

function sortBy(heading) {
  const table = heading.closest("table");
  const sign = heading.ariaSort === "ascending" ? -1 : 1;
  for (const other of table.tHead.rows[0].cells) other.ariaSort = null;
  heading.ariaSort = sign > 0 ? "ascending" : "descending";
  const text = (row) => row.cells[heading.cellIndex].textContent;
  const { compare } = new Intl.Collator(undefined, { numeric: true });
  const undefinedLast = (first, second) => (text(first) === "n/a") - (text(second) === "n/a");
  const rows = [...table.tBodies[0].rows].sort((first, second) => undefinedLast(first, second) || sign * compare(text(first), text(second)));
  for (const row of rows) table.tBodies[0].append(row);
}

document.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  if (button?.closest(".sortable thead")) sortBy(button.parentElement);
  if (button?.id === "more") showMore()?.focus();
  if (button?.dataset.filter) {
    byId("filters").reset();
    filters[button.dataset.filter].value = button.value;
    search();
    filters[button.dataset.filter].focus();
    byId("predictions").scrollIntoView();
  }
});
document.addEventListener("keydown", (event) => {
  if (event.key === "/" && event.target !== filters.words) {
    event.preventDefault();
    filters.words.focus();
  }
});
byId("filters").addEventListener("input", search);
byId("filters").addEventListener("submit", (event) => event.preventDefault());
search();
