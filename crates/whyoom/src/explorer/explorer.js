// The pages work without this script. It adds copying, two shortcuts and live charts.

const LIVE_INTERVAL_MS = 1000;

/** @param {HTMLElement} button */
async function copy(button) {
  try {
    await navigator.clipboard.writeText(button.dataset["copy"] ?? "");
    button.textContent = "Copied";
  } catch {
    button.textContent = "The browser refused to copy";
  }
}

/** @param {KeyboardEvent} event */
function shortcut(event) {
  const field = event.target;
  const isTyping = field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement;
  const search = document.querySelector("input[type=search], textarea");
  if (event.key === "/" && !isTyping && search instanceof HTMLElement) {
    event.preventDefault();
    search.focus();
  } else if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && isTyping) {
    field.form?.requestSubmit();
  }
}

/** Replaces only the readings, so that the focus and the scroll position stay. */
async function refreshReadings() {
  const response = await fetch("./live").catch(() => null);
  const page = new DOMParser().parseFromString((await response?.text()) ?? "", "text/html");
  const fresh = page.getElementById("readings");
  if (fresh) {
    document.getElementById("readings")?.replaceWith(fresh);
  }
  if (response) {
    followReadings();
  }
}

function followReadings() {
  if (document.querySelector("#readings[data-running]")) {
    setTimeout(refreshReadings, LIVE_INTERVAL_MS);
  }
}

for (const button of document.querySelectorAll("button")) {
  if ("copy" in button.dataset) {
    button.addEventListener("click", () => copy(button));
  }
}
document.addEventListener("keydown", shortcut);
followReadings();
