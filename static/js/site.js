// Buttons that copy the text beside them.
document.addEventListener("click", async (event) => {
  const button = event.target.closest("[data-copy]");
  if (!button) return;
  const source = button.closest(".copy").querySelector("code");
  try {
    await navigator.clipboard.writeText(source.textContent);
    button.textContent = "Copied";
  } catch {
    // Browsers allow the clipboard only over HTTPS or on this machine.
    getSelection().selectAllChildren(source);
    button.textContent = "Press Ctrl+C";
  }
  setTimeout(() => (button.textContent = "Copy"), 2000);
});

// A long list of checkboxes gets a search box, and a button that ticks or clears what the search shows.
for (const list of document.querySelectorAll("div.long-choices")) {
  const rows = [...list.children];
  if (rows.length < 10) continue;
  const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
  const search = make("input", { type: "search", placeholder: "Search", ariaLabel: "Search the choices" });
  const toggle = make("button", { type: "button", className: "btn" });
  const shown = () => rows.filter((row) => !row.hidden).map((row) => row.querySelector("input"));
  const refresh = () => {
    for (const row of rows) row.hidden = !row.textContent.toLowerCase().includes(search.value.trim().toLowerCase());
    toggle.textContent = `${shown().every((box) => box.checked) ? "Clear" : "Tick"} these ${shown().length}`;
  };
  search.addEventListener("input", refresh);
  search.addEventListener("keydown", (event) => event.key === "Enter" && event.preventDefault());
  list.addEventListener("change", refresh);
  toggle.addEventListener("click", () => {
    const tick = !shown().every((box) => box.checked);
    for (const box of shown()) box.checked = tick;
    refresh();
  });
  list.before(make("div", { className: "row choice-tools" }));
  list.previousElementSibling.append(search, toggle);
  refresh();
}

// Django labels a list's search box with an icon alone.
document.getElementById("searchbar")?.setAttribute("aria-label", "Search");
