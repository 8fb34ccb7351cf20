// The address holds every choice that the reader has made, so a link, a reload and Back all keep it.
const choices = () => new URLSearchParams(location.hash.slice(1));
const bar = document.querySelector("nav");
const visible = (selector) => [...document.querySelectorAll(selector)].filter((element) => !element.closest("[hidden]"));
const section = (name) => visible("[data-section]").find((each) => each.dataset.section === name);

function address(changes) {
  const changed = choices();
  changed.delete("section");
  for (const [name, value] of Object.entries(changes)) changed.set(name, value);
  return `#${changed}`;
}

// A picker comes before whatever depends on it. One that does not offer the reader's choice keeps its default.
function showChoices() {
  const wanted = choices(), picked = new Map();
  for (const element of document.querySelectorAll(".picker, [data-when]")) {
    if (element.dataset.when) {
      element.hidden = Object.entries(JSON.parse(element.dataset.when)).some(([name, value]) => picked.get(name) !== value);
    } else if (!element.closest("[hidden]")) {
      const inputs = [...element.elements];
      const input = inputs.find(({ name, value }) => wanted.get(name) === value) ?? inputs.find((each) => each.defaultChecked);
      input.checked = true;
      picked.set(input.name, input.value);
    }
  }
  fitTables();
  for (const label of visible("nav label:has(:checked)")) {
    label.parentElement.scrollLeft = label.offsetLeft - (label.parentElement.clientWidth - label.offsetWidth) / 2;
  }
  for (const link of visible("a[data-choices]")) link.href = address(JSON.parse(link.dataset.choices));
  visible(".finder").forEach(showStays);
  document.documentElement.style.setProperty("--bar", `${bar.offsetHeight + 8}px`);
}

// Holds an element so far below the top of the window, also while the figures near it take their sizes.
let held;
async function hold(element, top) {
  const own = (held = { element, top });
  const scroll = () => scrollBy(0, element.getBoundingClientRect().top - top);
  scroll();
  const isNear = (chart) => Math.abs(chart.getBoundingClientRect().top) < 2 * innerHeight;
  await Promise.all(visible(".chart").filter(isNear).map((chart) => draw(chart)));
  if (held !== own) return;
  scroll();
  held = undefined;
}
for (const kind of ["wheel", "touchmove"]) addEventListener(kind, () => (held = undefined), { passive: true });

function follow() {
  showChoices();
  const wanted = section(choices().get("section"));
  if (!wanted) return;
  wanted.focus({ preventScroll: true });
  hold(wanted, bar.offsetHeight + 8);
}

// What tells a block from the others of its section, at any state count and in any text.
const blocksIn = (part) => [...part.querySelectorAll("h1, h2, h3, .block")].filter((block) => block.offsetParent);
const kindOf = (block) => figures[block.querySelector(".chart")?.dataset.figure]?.kind ?? block.querySelector("table, .groups, .passage")?.className ?? block.tagName;
const likes = (block, part) => blocksIn(part).filter((other) => kindOf(other) === kindOf(block));

// Blocks change their height with a choice: the one being read, or else the nearest before it, stays where it is.
function choose({ target }) {
  if (!target.matches(".picker input")) return;
  const read = held?.element ?? blocksIn(document.querySelector("main")).find((block) => block.getBoundingClientRect().bottom > bar.offsetHeight + 40);
  const part = read?.closest("section"), blocks = part ? blocksIn(part) : [];
  const places = blocks.slice(0, Math.max(blocks.indexOf(read), 0) + 1).reverse().map((block) => ({
    block, turn: likes(block, part).indexOf(block), top: block === held?.element ? held.top : block.getBoundingClientRect().top,
  }));
  history.replaceState(null, "", address({ [target.name]: target.value }));
  showChoices();
  const same = scrollY && section(part?.dataset.section);
  for (const { block, turn, top } of same ? places : []) {
    const counterpart = block.offsetParent ? block : likes(block, same)[turn];
    if (counterpart) return hold(counterpart, top);
  }
  scrollTo(0, 0);
}

document.addEventListener("click", choose); // which the arrow keys also send, and which can confirm a default
document.addEventListener("click", ({ target }) => target.matches("a[data-choices]") && target.hash === location.hash && follow());
addEventListener("hashchange", follow);
addEventListener("pageshow", showChoices);
follow();
