// Sorting and searching. It uses no storage and no navigation, which MLflow's sandboxed frame forbids.
const collator = new Intl.Collator("en", { numeric: true });

function compare(a, b) {
  return typeof a === typeof b
    ? (typeof a === "number" ? a - b : collator.compare(a, b))
    : (typeof a === "number" ? 1 : -1);
}

function sortKey(cell) {
  const text = cell.dataset.sort ?? cell.textContent.trim();
  const number = cell.classList.contains("number") ? parseFloat(text.replaceAll(",", "").replace("−", "-")) : NaN;
  return Number.isNaN(number) ? text : number;
}

for (const table of document.querySelectorAll("table.sortable")) {
  const headers = [...table.tHead.rows[0].cells];
  headers.forEach((header, column) => {
    const button = document.createElement("button");
    button.append(...header.childNodes);
    header.append(button);
    header.addEventListener("click", () => {
      const sign = header.getAttribute("aria-sort") === "ascending" ? -1 : 1;
      headers.forEach((other) => other.removeAttribute("aria-sort"));
      header.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
      const keyed = [...table.tBodies[0].rows].map((row) => [sortKey(row.cells[column]), row]);
      keyed.sort(([a], [b]) => sign * compare(a, b));
      table.tBodies[0].append(...keyed.map(([, row]) => row));
    });
  });
}

for (const search of document.querySelectorAll(".search")) {
  const [input, output] = search.children;
  const body = search.nextElementSibling.querySelector("tbody");
  let unsearched = null; // the order to go back to
  body.parentNode.tHead.addEventListener("click", () => { unsearched = null; });
  input.addEventListener("input", () => {
    const rows = unsearched ??= [...body.rows];
    const query = input.value.trim().toLowerCase();
    const words = query.split(/\s+/).filter(Boolean);
    const exact = new Set(rows.filter((row) => query && namesOf(row).includes(query)));
    const matches = (row) => exact.has(row) || words.every((word) => textOf(row).includes(word));
    rows.forEach((row) => row.classList.toggle("unmatched", !matches(row)));
    body.append(...exact, ...rows.filter((row) => !exact.has(row)));
    output.value = query ? `${rows.filter(matches).length} of ${rows.length}` : "";
  });
}

function textOf(row) {
  return [...row.cells].map((cell) => cell.textContent).join(" ").toLowerCase();
}

// A row is called "12", or "row 12" as in a reason.
function namesOf(row) {
  return [...row.querySelectorAll("[data-key]")]
    .flatMap((cell) => [cell.textContent, `${cell.dataset.name} ${cell.textContent}`])
    .map((name) => name.trim().toLowerCase());
}

// In a notebook's frame, following such a link would load the notebook's own address.
for (const link of document.querySelectorAll('a[href^="#"]')) {
  link.addEventListener("click", (event) => {
    event.preventDefault();
    document.querySelector(link.getAttribute("href")).scrollIntoView();
  });
}
