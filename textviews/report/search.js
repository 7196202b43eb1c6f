const box = document.getElementById("search");
const rows = [...document.querySelectorAll("#review tbody tr")];
const fold = (text) => text.normalize("NFKC").toLowerCase();
box?.addEventListener("input", () => {
  const words = fold(box.value).split(/\s+/);
  for (const row of rows) {
    const text = fold(row.textContent);
    row.hidden = !words.every((word) => text.includes(word));
  }
  document.getElementById("matches").value = `${rows.filter((row) => !row.hidden).length} shown`;
});
