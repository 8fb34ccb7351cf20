// The address holds every choice that the reader has made, so a link, a reload and Back all keep it.
const choices = () => new URLSearchParams(location.hash.slice(1));
const bar = document.querySelector("nav");
const visible = (selector) => [...document.querySelectorAll(selector)].filter((element) => !element.closest("[hidden]"));
const section = (name) => visible("section").find((each) => each.dataset.section === name);

function address(name, value) {
  const changed = choices();
  changed.delete("section");
  changed.set(name, value);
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
  for (const link of bar.querySelectorAll("a")) link.href = address("section", link.dataset.section);
  document.documentElement.style.scrollPaddingTop = `${bar.offsetHeight + 8}px`;
}

function follow() {
  showChoices();
  section(choices().get("section"))?.scrollIntoView();
}

// Sections change their height with a choice: the one being read stays where it is.
function choose({ target }) {
  if (!target.matches(".picker input")) return;
  const reading = visible("section").find((each) => each.getBoundingClientRect().bottom > bar.offsetHeight + 40);
  const before = reading?.getBoundingClientRect().top;
  history.replaceState(null, "", address(target.name, target.value));
  showChoices();
  const same = section(reading?.dataset.section);
  same ? scrollBy(0, same.getBoundingClientRect().top - before) : scrollTo(0, 0);
}

document.addEventListener("click", choose); // which the arrow keys also send, and which can confirm a default
bar.addEventListener("click", ({ target }) => target.hash === location.hash && follow());
addEventListener("hashchange", follow);
addEventListener("pageshow", showChoices);
follow();
