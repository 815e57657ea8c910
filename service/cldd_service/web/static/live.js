// While a job runs, fetch this page again and swap in its live part.
const PAUSE_MS = 1000;

async function refresh() {
  const shown = document.getElementById("live");
  if (!shown?.hasAttribute("data-running")) return;
  try {
    const response = document.hidden ? null : await fetch(location.href);
    if (response && response.status < 500) {
      const page = new DOMParser().parseFromString(await response.text(), "text/html");
      const fresh = page.getElementById("live");
      if (!fresh) return location.reload(); // the report is sealed, or the session has ended
      if (fresh.isEqualNode(shown)) return void setTimeout(refresh, PAUSE_MS);
      const focused = controls(shown).indexOf(document.activeElement);
      shown.replaceWith(fresh);
      controls(fresh)[focused]?.focus({ preventScroll: true });
    }
  } catch {
    // The service may be restarting: try again.
  }
  setTimeout(refresh, PAUSE_MS);
}

const controls = (part) => [...part.querySelectorAll("a, button")];

setTimeout(refresh, PAUSE_MS);
