/* global add, drawChart, drawMap, drawPlayer */

const parts = [...document.querySelectorAll("article")];
const tabs = parts.map((part, index) => {
  const tab = add(/** @type {Element} */ (document.querySelector("nav")), "button", { textContent: part.dataset.name ?? "" });
  tab.hidden = parts.length === 1;
  tab.onclick = () => showPart(index);
  return tab;
});

/**
 * A part is drawn when it is first shown, since until then it has no width.
 * @param {number} shown
 */
function showPart(shown) {
  parts.forEach((part, index) => {
    part.hidden = index !== shown;
    tabs[index].ariaPressed = String(index === shown);
  });
  const part = parts[shown];
  if (!part || part.classList.contains("drawn")) return;
  const each = (/** @type {string} */ selector) => /** @type {NodeListOf<HTMLElement>} */ (part.querySelectorAll(selector));
  const colours = new Map();
  // A study's charts share no methods, so each starts the palette afresh.
  each(".chart").forEach((host) => drawChart(host, host.closest(".charts") ? new Map() : colours));
  each(".map").forEach(drawMap);
  each(".player").forEach(drawPlayer);
  part.classList.add("drawn");
}

showPart(0);
