/* global add, dataOf, drawChart, drawCode, drawMap, drawPlayer, inkOf, isMethod */

const parts = [...document.querySelectorAll("article")];
const addressOf = (/** @type {HTMLElement} */ part) => `#${encodeURIComponent(part.dataset.name ?? "")}`;
const tabs = parts.map((part) => {
  const tab = add(/** @type {Element} */ (document.querySelector("nav")), "button", { textContent: part.dataset.name ?? "" });
  tab.hidden = parts.length === 1;
  tab.onclick = () => {
    location.hash = addressOf(part);
    showPart();
  };
  return tab;
});

/** Every game shares these, and the lines that are shown first take their colours first. */
const methods = /** @type {string[]} */ ([]);
const charted = [...document.querySelectorAll("section > .chart")].flatMap((host) => /** @type {Plot} */ (dataOf(host)).lines);
const byOrder = charted.filter(isMethod).sort((a, b) => Number(b.is_shown) - Number(a.is_shown));
byOrder.forEach((line) => inkOf(line.name, methods));

/** Shows the part that the address names. A part is drawn when it is first shown, since until then it has no width. */
function showPart() {
  const part = parts.find((part) => addressOf(part) === location.hash) ?? parts[0];
  parts.forEach((other, index) => {
    other.hidden = other !== part;
    tabs[index].ariaPressed = String(other === part);
  });
  if (!part || part.classList.contains("drawn")) return;
  const each = (/** @type {string} */ selector) => /** @type {NodeListOf<HTMLElement>} */ (part.querySelectorAll(selector));
  // A study's charts share no methods, so each starts the palette afresh.
  each(".chart").forEach((host) => drawChart(host, host.closest(".charts") ? [] : methods));
  each(".code").forEach(drawCode);
  each(".map").forEach(drawMap);
  each(".player").forEach((host) => drawPlayer(host, methods));
  part.classList.add("drawn");
}

onhashchange = showPart;
showPart();
