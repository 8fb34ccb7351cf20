// A picture of many sequences is also their data: it has a row of pixels for each, in the colours of the states.
async function sequencesIn({ data, settings }) {
  const image = Object.assign(new Image(), { src: parts[data.picture].url[0] });
  await image.decode();
  const { width, height } = image, canvas = new OffscreenCanvas(width, height).getContext("2d");
  canvas.drawImage(image, 0, 0);
  const pixels = new DataView(canvas.getImageData(0, 0, width, height).data.buffer);
  const { colours, labels, places, order, names, subjects, lengths } = {
    ...Object.fromEntries(settings.params.map(({ name, value }) => [name, value])),
    ...parts[data.sequences],
    ...parts[data.order],
  };
  const states = new Map(colours.map((colour, state) => [parseInt(colour.slice(1), 16), labels[state]]));
  const state = (row, column) => states.get(pixels.getUint32(4 * (row * width + column)) >>> 8);
  const place = (column) => Math.floor(((column + 0.5) * places) / width) + 1;
  const within = (share, count) => Math.min(Math.max(Math.floor(share * count), 0), count - 1);
  return {
    names,
    caveat: places > width ? `Only one place in ${+(places / width).toPrecision(2)} was read. For exact stays, use decode --segments.` : "",
    pointedAt({ target, clientX, clientY }) {
      const box = target.getBoundingClientRect();
      const row = within((clientY - box.top) / box.height, height), column = within((clientX - box.left) / box.width, width);
      const sequence = order[row], whose = { sequence: names[sequence], ...(subjects && { subject: subjects[sequence] }) };
      return state(row, column) && { ...whose, position: place(column).toLocaleString("en"), state: state(row, column) };
    },
    stays(name) {
      const sequence = names.indexOf(name), row = order.indexOf(sequence), found = [];
      for (let column = 0; row >= 0 && column < width && state(row, column); column++) {
        if (column && state(row, column) === state(row, column - 1)) continue;
        if (column) found.at(-1).end = place(column) - 1;
        found.push({ start: column ? place(column) : 1, end: lengths[sequence], state: state(row, column) });
      }
      return found;
    },
  };
}

const sequences = (chart) => (chart.sequences ??= sequencesIn(figures[chart.dataset.figure]));

async function answerThePointer(chart, view) {
  const { pointedAt } = await sequences(chart), tell = view.tooltip();
  await view.tooltip((handler, event, item, value) => tell(handler, event, item, value && pointedAt(event))).runAsync();
  view.addEventListener("click", (event, item) => item?.tooltip && pickSequence(pointedAt(event)?.sequence ?? ""));
}

async function showStays(finder) {
  const input = finder.querySelector("input"), body = finder.querySelector("tbody");
  const { names, stays, caveat } = await sequences(finder.closest("figure").querySelector(".chart"));
  if (!input.list.options.length) input.list.append(...names.map((name) => new Option("", name)));
  input.value = choices().get("sequence") ?? "";
  body.replaceChildren();
  for (const { start, end, state } of stays(input.value)) {
    const row = body.insertRow();
    for (const value of [start, end, end - start + 1]) row.insertCell().textContent = value.toLocaleString("en");
    Object.assign(row.insertCell(), { textContent: state, className: "word" });
  }
  finder.querySelector("output").value = input.value && (body.rows.length ? caveat : "No sequence that is drawn has this name.");
}

function pickSequence(name) {
  history.replaceState(null, "", address({ sequence: name }));
  showChoices();
}

document.addEventListener("input", ({ target }) => target.matches(".finder input") && pickSequence(target.value));
