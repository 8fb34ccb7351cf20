const { figures, parts } = JSON.parse(document.getElementById("figures").textContent);
const actions = { export: true, source: false, compiled: false, editor: false };

function rows(columns) {
  const names = Object.keys(columns);
  return (columns[names[0]] ?? []).map((_, at) => Object.fromEntries(names.map((name) => [name, columns[name][at]])));
}

async function draw(element) {
  const name = element.dataset.figure;
  const { chart, data, settings } = figures[name];
  const datasets = Object.fromEntries(Object.entries(data).map(([key, at]) => [key, rows(parts[at])]));
  const options = { renderer: "svg", actions, downloadFileName: name, scaleFactor: 2 };
  watcher.unobserve(element);
  await vegaEmbed(element, { ...parts[chart], ...settings, datasets }, options);
  element.classList.add("drawn");
}

// A figure is drawn when it nears the window, so a page of hundreds opens at once.
const watcher = new IntersectionObserver(
  (entries) => entries.filter((entry) => entry.isIntersecting).forEach((entry) => draw(entry.target)),
  { rootMargin: "600px" },
);

function showPicked() {
  const picked = new Map([...document.querySelectorAll("input:checked")].map((input) => [input.name, input.value]));
  for (const element of document.querySelectorAll("[data-when]")) {
    element.hidden = Object.entries(JSON.parse(element.dataset.when)).some(([name, value]) => picked.get(name) !== value);
  }
}

// Sections change their height with the state count: the one being read stays where it is.
function pick() {
  const reading = [...document.querySelectorAll("section")].find((each) => each.getBoundingClientRect().bottom > 150);
  const before = reading?.getBoundingClientRect().top;
  showPicked();
  if (reading?.offsetParent) scrollBy(0, reading.getBoundingClientRect().top - before);
}

showPicked();
document.addEventListener("change", pick);
document.querySelectorAll(".chart").forEach((element) => watcher.observe(element));
addEventListener("beforeprint", () => {
  for (const element of document.querySelectorAll(".chart:not(.drawn)")) if (element.offsetParent) draw(element);
});
