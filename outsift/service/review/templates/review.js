// The server draws everything. This sends it the keys, and remembers what this tab did, for undo.
const $ = (selector) => document.querySelector(selector);
const all = (selector) => [...document.querySelectorAll(selector)];
const [search, chooser, editor, fields] = [$("#search"), $("#classes"), $("#editor"), $("#editor form").elements];
const labels = all("#classes button");
const done = []; // per step: its changes, and the row to come back to
const ticked = new Map(); // row → what the list showed of it
let edited = null; // the cell in the editor, or null for the target
let lastSearch = 0;
let lastOpening = 0; // of the editor
let leavingList = false; // the list goes only once the next card is there, or the old one would show for a moment
let steps = Promise.resolve(); // the last of them
let moves = 0; // the steps that may change what shows, until their row has shown for a glance
let isSaving = false; // the editor's text is on its way

const GLANCE_MS = 200; // nobody reads a row and answers sooner, so such a key was meant for the row before
const NOT_TAKEN = "One or more keys came before this was shown, and were not taken.";

const inList = () => document.body.classList.contains("listing");
const chosen = () => (inList() ? [...ticked.values()] : all("#card [data-row]").map((card) => card.dataset));
const query = (page) => ({ ...Object.fromEntries(new FormData(search)), page });
const count = (n) => `${n.toLocaleString("en")} row${n === 1 ? "" : "s"}`;

async function ask(path, body = {}) {
  const gone = "The review has stopped. Your earlier answers are stored: start it again, and open its new link.";
  const reply = await fetch(path, { method: "POST", body: JSON.stringify(body) }).catch(() => null);
  if (!reply || reply.status === 403) throw new Error(gone);
  const content = await reply.json().catch(() => "Something failed. The terminal or the log says what.");
  if (!reply.ok) throw new Error(content);
  return content;
}

function say(text, isTrouble = false) {
  $("#said").textContent = text;
  $("#said").className = isTrouble ? "alert" : "";
}
const complain = (error) => say(error.message, true);

// Each step waits for those before it.
const step = (work) => (steps = steps.then(work).catch(complain).then(enable));

// A step after which another row may show.
async function moving(work) {
  const shown = () => (inList() ? null : chosen()[0]?.row);
  const before = shown();
  moves++;
  enable();
  await step(work);
  if (shown() && shown() !== before) await new Promise((end) => setTimeout(end, GLANCE_MS));
  moves--;
  enable();
}

// An answer cannot wait for its turn, as it would then be on a row that nobody has seen. The page says so instead.
function refuse() {
  step(() => say(`${$("#said").textContent.replace(NOT_TAKEN, "").trim()} ${NOT_TAKEN}`, true));
}
const answering = (work) => (moves ? refuse() : moving(work));

function enable() {
  const rows = chosen();
  $("#card").ariaBusy = moves > 0;
  for (const button of all("footer button")) button.disabled = !rows.length;
  $("[data-action=accept]").disabled = !rows.some((row) => row.offer);
  $("[data-action=undo]").disabled = !done.length;
  for (const box of all("#found [data-row]")) box.checked = ticked.has(box.dataset.row);
}

async function move(request) {
  const reply = await ask("move", request);
  $("#card").innerHTML = reply.card;
  if (leavingList) showList(false);
  if (inList()) await find($(".paging")?.dataset.page);
  else if (!request.whole) scrollTo(0, Math.min(scrollY, $("#card").offsetTop - 8));
  showProgress();
  return reply;
}

function showCard(request) {
  leavingList = true;
  moving(() => move(request));
}

function tell({ refused }, otherwise) {
  if (!refused.length) return say(otherwise);
  const which = refused.length > 1 ? `${count(refused.length)} were` : `${refused[0]} was`;
  say(`Not changed: ${which} answered elsewhere in the meantime. Find it under All rows to change that.`, true);
}

function wordsFor({ column, now }) {
  const value = labels[now]?.textContent ?? now.slice(1);
  if (column == null) return { keep: "kept", remove: "removed", "": "answer cleared" }[now] ?? `changed to ${value}`;
  return `${$(`#editor [value="${column}"]`).textContent} ${{ "": "is as it was", "=": "emptied" }[now] ?? `is now ${value}`}`;
}

// `changesFor` gives a chosen row's changes. With `stay`, the same row shows again, in case more of it is wrong.
async function send(changesFor, stay = false) {
  const rows = chosen().filter((row) => changesFor(row).length);
  const rest = chosen().length - rows.length;
  const changes = rows.flatMap(changesFor);
  const reply = await move({ changes, show: stay ? rows[0].row : null });
  if (reply.made.length) done.push({ changes: reply.made, row: reply.made[0].row });
  ticked.clear();
  const isOpen = stay && !chosen()[0].state;
  const more = rest ? ` ${count(rest)} had no suggestion.` : isOpen ? " K keeps the rest as it is." : "";
  const isOne = rows.length === 1;
  const words = [...new Set((isOne && reply.made.length ? reply.made : changes).map(wordsFor))];
  const what = isOne || words.length === 1 ? words.join("; ") : "changed as suggested";
  tell(reply, `${rows[0].name ?? count(rows.length)}: ${what}. Saved.${more}`);
}
const becoming = (now) => (row) => [{ row: row.row, was: row.state, now }];
const answer = (now) => answering(async () => chosen().length && send(becoming(now)));

// It opens at once, so that what is typed next lands in it. `load` gives the text to start from, and any cell.
function openEditor(isForCell, load) {
  const mine = ++lastOpening;
  fields.column.hidden = $("#on-columns").hidden = !isForCell;
  $("#of-target").hidden = isForCell;
  $("#problem").hidden = true;
  $("#old").textContent = fields.text.value = "";
  if (!editor.open) editor.showModal();
  step(async () => {
    const start = chosen().length && (await load(chosen()[0]).catch(complain));
    if (mine !== lastOpening) return;
    if (!start) return editor.close();
    edited = isForCell ? start : null;
    if (edited) {
      fields.column.value = edited.column;
      $("#old").textContent = edited.old ? `The table has: ${edited.old}` : "It is empty in the table.";
    }
    if (fields.text.value) return;
    fields.text.value = start.text;
    fields.text.setSelectionRange(0, start.text.length);
  });
}

const editCell = (column = null) => openEditor(true, ({ row }) => ask("cell", { row, column }));

// A value that the column cannot hold leaves the editor open, with the reason.
function saveEditor() {
  const showProblem = (text) => Object.assign($("#problem"), { textContent: text, hidden: false });
  if (moves) return showProblem("Not saved yet: that came before this row was shown. Check the row, then press Enter.");
  isSaving = true;
  moving(async () => {
    const now = `=${fields.text.value}`;
    const inCell = (row) => [{ row: row.row, column: edited.column, was: edited.was, now }];
    const saving = editor.open && send(edited ? inCell : becoming(now), !!edited);
    if (saving) await saving.then(() => editor.close(), (error) => showProblem(error.message));
    isSaving = false;
  });
}

async function find(page = 0) {
  const mine = ++lastSearch;
  const html = await ask("list", query(page));
  if (mine === lastSearch) $("#found").innerHTML = html;
  enable();
}

let shownProgress = "";
async function showProgress() {
  const html = await ask("progress").catch(complain);
  if (html && html !== shownProgress) $("#progress").innerHTML = shownProgress = html;
}

function showList(wanted) {
  leavingList = false;
  document.body.classList.toggle("listing", wanted);
  ticked.clear();
  say(wanted ? "Tick some rows, then answer for all of them at once." : "");
  enable();
}

function tick(rows, wanted) {
  for (const row of rows) wanted ? ticked.set(String(row.row), { ...row }) : ticked.delete(row.row);
  say(`${count(ticked.size)} ticked.`);
  enable();
}

const actions = {
  keep: () => answer("keep"),
  accept: () => answering(() => send((row) => JSON.parse(row.offer || "[]"))),
  remove: () => answer("remove"),
  clear: () => answer(""),
  choose() {
    $("#classes input").value = "";
    offerLabels("");
    chooser.showModal();
  },
  number: () => openEditor(false, async ({ suggestion }) => ({ text: suggestion ?? "" })),
  edit: editCell,
  skip: () => answering(async () => {
    const [{ row, name }] = chosen();
    await move({ skip: row });
    done.push({ changes: [], row });
    say(`${name}: skipped for now.`);
  }),
  undo: () => moving(async () => {
    if (!done.length) return;
    const { changes, row } = done.at(-1);
    const reply = await move({ changes: changes.map((own) => ({ ...own, was: own.now, now: own.was })), show: row });
    done.pop();
    const rows = new Set(changes.map((own) => own.row));
    tell(reply, rows.size > 1 ? `Undone for ${count(rows.size)}.` : "Undone.");
  }),
  list() {
    showList(true);
    search.text.focus();
    search.text.select();
    find().catch(complain);
  },
  queue() {
    search.text.blur();
    showCard({});
  },
  everything: () => moving(async () => tick(await ask("everything", query(0)), true)),
};

// Enter chooses the first: the label that was typed in full, or else one that starts so.
function offerLabels(typed) {
  const rank = (button) => {
    const name = button.textContent.toLowerCase();
    return [name === typed, name.startsWith(typed), name.includes(typed), true].indexOf(true);
  };
  $("#classes div").replaceChildren(...labels.filter((own) => rank(own) < 3).sort((a, b) => rank(a) - rank(b)));
}

chooser?.addEventListener("input", ({ target }) => offerLabels(target.value.trim().toLowerCase()));
chooser?.addEventListener("submit", (event) => (event.submitter ? answer(event.submitter.value) : event.preventDefault()));
for (const dialog of all("dialog")) dialog.addEventListener("mousedown", ({ target }) => target === dialog && dialog.close());
fields.column.addEventListener("change", () => editCell(fields.column.value));
editor.addEventListener("beforeinput", (event) => {
  if (!isSaving) return;
  event.preventDefault();
  refuse();
});
editor.addEventListener("submit", (event) => { event.preventDefault(); saveEditor(); });
fields.text.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  saveEditor();
});
$("#card").addEventListener("dblclick", ({ target }) => {
  const cell = target.closest("button, [data-cell]")?.dataset.cell;
  if (cell) actions.edit(cell);
});
search.addEventListener("input", () => { showList(true); find().catch(complain); });
search.addEventListener("submit", async (event) => {
  event.preventDefault();
  await find().catch(complain);
  $("#every")?.focus();
});

$("#found").addEventListener("change", ({ target }) => {
  tick((target.id === "every" ? all("#found [data-row]") : [target]).map((box) => box.dataset), target.checked);
});

document.addEventListener("click", ({ target, detail }) => {
  if (detail) target.closest("button")?.blur(); // or the space bar, meant to scroll, would press it again
  const { action, open, whole, turn, edit, accept } = target.closest("button")?.dataset ?? {};
  if (action) actions[action]();
  if (edit) actions.edit(edit);
  if (accept) answering(() => send(() => JSON.parse(accept), true));
  if (turn) find(turn).catch(complain);
  if (open) showCard({ show: open, whole: whole !== undefined });
});

document.addEventListener("keydown", (event) => {
  if (editor.open) return;
  if (chooser?.open) {
    const stops = all("#classes input, #classes button");
    const by = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (by) stops.at((stops.indexOf(document.activeElement) + by) % stops.length).focus();
    if (event.key === "Escape") chooser.close();
    return;
  }
  const isTyping = event.target.matches("[type=search], select") && event.target.offsetParent && event.key !== "Escape";
  if (isTyping || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  const button = all("[aria-keyshortcuts]").find((own) => own.getAttribute("aria-keyshortcuts").toLowerCase() === event.key.toLowerCase());
  if (!button) return;
  if (button.offsetParent || moves) event.preventDefault();
  if (moves) actions[button.dataset.action](); // whether its button is there and enabled is not known yet
  else if (button.offsetParent) button.click();
});

setInterval(() => document.hidden || showProgress(), 2000);
enable();
