/* global dataOf, add, addChoice */
/* exported drawCode */

/**
 * A setting's code, with a choice of language and a button that copies it.
 * @param {HTMLElement} host
 */
function drawCode(host) {
  const languages = /** @type {[name: string, code: string][]} */ (dataOf(host));
  const code = /** @type {HTMLElement} */ (host.querySelector("pre"));
  const controls = host.insertBefore(add(host, "div", { className: "controls" }), code);
  const language = addChoice(controls, "Language", languages.map(([name], index) => [name, index]));
  const copy = add(controls, "button", { textContent: "Copy" });
  const status = add(controls, "span", { className: "note", role: "status" });
  language.onchange = () => ([code.textContent, status.textContent] = [languages[language.selectedIndex][1], ""]);
  copy.onclick = async () => {
    try {
      await navigator.clipboard.writeText(code.textContent);
      status.textContent = "Copied.";
    } catch {
      getSelection()?.selectAllChildren(code);
      status.textContent = "The browser would not copy it, so it is selected.";
    }
  };
}
