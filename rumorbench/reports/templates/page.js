const queryAll = selector => [...document.querySelectorAll(selector)];

for (const header of queryAll(".sortable th")) {
  header.addEventListener("click", () => {
    const sign = header.ariaSort === "descending" ? 1 : -1;
    for (const sibling of header.parentNode.cells) sibling.ariaSort = null;
    header.ariaSort = sign > 0 ? "ascending" : "descending";
    const body = header.closest("table").tBodies[0];
    const getText = row => row.cells[header.cellIndex].textContent;
    const getNumber = row => parseFloat(getText(row).replaceAll(",", "").replace(/^[^\d-]/, ""));
    const compareRows = header.classList.contains("text")
      ? (a, b) => sign * getText(a).localeCompare(getText(b))
      : (a, b) => isNaN(getNumber(a)) - isNaN(getNumber(b)) || sign * (getNumber(a) - getNumber(b));
    body.append(...[...body.rows].sort(compareRows));
  });
}

const [searchForm, queryInput, sectionSelect, countOutput] = queryAll("search, search input, search select, search output");
const sections = queryAll("section:has(> h2)");
sections.forEach((section, index) => sectionSelect.add(new Option(section.firstElementChild.textContent, index)));

function applyFilter() {
  sections.forEach((section, index) => { section.hidden = !["", `${index}`].includes(sectionSelect.value) });
  const terms = queryInput.value.toLowerCase().match(/[^\s,]+/g) ?? [""];
  for (const row of queryAll(".sortable tbody tr, .links li, .matrices table")) {
    const names = [...row.querySelectorAll(".text, a, caption")].map(cell => cell.textContent.toLowerCase());
    row.hidden = !terms.some(term => names.join(" ").includes(term));
  }
  const rows = queryAll("section:not([hidden]) .sortable tbody tr");
  countOutput.value = queryInput.value ? `${rows.filter(row => !row.hidden).length} of ${rows.length} rows` : "";
}

searchForm.addEventListener("input", applyFilter);
addEventListener("pageshow", applyFilter);  // back navigation restores the input values
searchForm.hidden = false;
