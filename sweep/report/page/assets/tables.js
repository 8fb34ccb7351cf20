const tables = [...document.querySelectorAll(".numbers")].filter((table) => !table.closest(".finder"));
const unstack = () => tables.forEach((table) => table.classList.remove("stacked"));

// A table that is wider than its room is stacked: each row becomes a list of its cells, with their headings.
function fitTables() {
  unstack();
  const tooWide = tables.filter((table) => table.offsetWidth > table.parentElement.clientWidth);
  for (const table of tooWide) {
    const headings = table.tHead.lastElementChild.cells;
    for (const cell of table.querySelectorAll("td")) cell.dataset.heading = headings[cell.cellIndex].textContent;
    table.classList.add("stacked");
  }
}

// On paper it is scaled down instead.
addEventListener("beforeprint", () => {
  unstack();
  for (const table of tables) table.style.setProperty("--fit", Math.min(PAPER / table.offsetWidth, 1));
});
addEventListener("afterprint", fitTables);
addEventListener("resize", fitTables);
addEventListener("toggle", fitTables, { capture: true });
