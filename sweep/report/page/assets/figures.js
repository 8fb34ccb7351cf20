const { figures, parts } = JSON.parse(document.getElementById("figures").textContent);
const OPTIONS = { renderer: "svg", actions: false };
const PAPER = 700; // the pixels across a sheet of A4 or Letter
const SHRUNK = 0.88; // how far a figure is scaled down before it scrolls instead

function rows(columns) {
  const names = Object.keys(columns);
  return (columns[names[0]] ?? []).map((_, at) => Object.fromEntries(names.map((name) => [name, columns[name][at]])));
}

function specification({ chart, data, settings }) {
  const datasets = Object.fromEntries(Object.entries(data).map(([key, at]) => [key, rows(parts[at])]));
  return { ...parts[chart], ...settings, datasets };
}

// With fewer and narrower panels abreast, so that the letters keep their size.
function fitted(spec, room, { least, margin }) {
  const narrowed = (panel, columns) => ({ ...panel, width: Math.max(Math.min(panel.width, room / columns - margin), least) });
  const stacked = { layout: { bottom: { direction: "vertical" } }, titleOrient: "top", columns: room < 500 ? 2 : 4 };
  const config = { ...spec.config, legend: { ...spec.config.legend, ...(room < 900 ? stacked : {}) } };
  if (!spec.concat) return { ...narrowed(spec, 1), config };
  const columns = Math.max(Math.min(spec.columns, Math.floor(room / ((least || 260) + 40))), 1);
  return { ...spec, columns, concat: spec.concat.map((panel) => narrowed(panel, columns)), config };
}

function draw(element, room = element.clientWidth) {
  if (room && element.room !== room) element.drawing = drawIn(element, room);
  return element.drawing;
}

async function drawIn(element, room) {
  element.room = room;
  const figure = figures[element.dataset.figure];
  const holder = document.createElement("div");
  const drawn = await vegaEmbed(holder, fitted(specification(figure), room, figure), OPTIONS);
  if ("picture" in figure.data) await answerThePointer(element, drawn.view);
  if (element.room !== room) return drawn.finalize();
  element.drawn?.finalize();
  element.drawn = drawn;
  element.replaceChildren(holder);
  element.style.setProperty("--least", `${SHRUNK * holder.querySelector("svg").getAttribute("width")}px`);
  element.classList.add("drawn");
}

// What is saved does not depend on the window, and says what it shows.
async function save(name, kind) {
  const figure = figures[name];
  const whole = { ...specification(figure), title: figure.heading };
  const { view, finalize } = await vegaEmbed(document.createElement("div"), whole, OPTIONS);
  const href = await view.toImageURL(kind, kind === "png" ? 2 : 1);
  Object.assign(document.createElement("a"), { href, download: `${name}.${kind}` }).click();
  finalize();
}

document.addEventListener("click", ({ target }) => {
  if (target.matches(".save button")) save(target.closest("figure").querySelector(".chart").dataset.figure, target.value);
});

// A figure is drawn when it nears the window, so a page of hundreds opens at once.
const charts = [...document.querySelectorAll(".chart")];
const near = new Set();
let printing = false;
const drawNear = () => printing || near.forEach((element) => draw(element));
function noticed(entries) {
  for (const { target, isIntersecting } of entries) isIntersecting ? near.add(target) : near.delete(target);
  drawNear();
}
// One with a picture is drawn wherever it is, since printing would not wait for it.
const [soon, atOnce] = ["600px", "100000px"].map((rootMargin) => new IntersectionObserver(noticed, { rootMargin }));
for (const element of charts) ("picture" in figures[element.dataset.figure].data ? atOnce : soon).observe(element);
addEventListener("resize", drawNear);

addEventListener("beforeprint", () => {
  printing = true;
  for (const element of charts) if (element.offsetParent) draw(element, PAPER);
});
addEventListener("afterprint", () => {
  printing = false;
  drawNear();
});
