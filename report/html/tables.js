// Lets a reader sort a table by any column. The page is whole without it.
(function () {
  "use strict";

  function compareCells(a, b) {
    if ("order" in a.dataset) {
      return a.dataset.order - b.dataset.order;
    }
    return a.textContent.localeCompare(b.textContent, "en", {numeric: true});
  }

  function sortBy(table, heading) {
    const firstWay = heading.classList.contains("number") ? "descending" : "ascending";
    const way = {ascending: "descending", descending: "ascending"}[heading.getAttribute("aria-sort")] || firstWay;
    for (const other of heading.parentElement.cells) {
      other.removeAttribute("aria-sort");
    }
    heading.setAttribute("aria-sort", way);
    const body = table.tBodies[0];
    const column = heading.cellIndex;
    const sign = way === "ascending" ? 1 : -1;
    body.append(...Array.from(body.rows).sort((a, b) => sign * compareCells(a.cells[column], b.cells[column])));
  }

  for (const table of document.querySelectorAll("table.sortable")) {
    for (const heading of table.tHead.querySelectorAll("th")) {
      const button = document.createElement("button");
      button.append(...heading.childNodes);
      button.addEventListener("click", () => sortBy(table, heading));
      heading.append(button);
    }
  }
}());
