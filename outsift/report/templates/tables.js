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
  const rows = [...search.nextElementSibling.querySelector("tbody").rows];
  const texts = rows.map((row) => [...row.cells].map((cell) => cell.textContent).join(" ").toLowerCase());
  input.addEventListener("input", () => {
    const words = input.value.toLowerCase().split(/\s+/).filter(Boolean);
    rows.forEach((row, i) => { row.hidden = !words.every((word) => texts[i].includes(word)); });
    output.value = words.length ? `${rows.filter((row) => !row.hidden).length} of ${rows.length}` : "";
  });
}
