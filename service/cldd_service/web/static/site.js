// Every page works without this script. It adds progress, keeps chosen files, and refreshes what is live.
const PAUSE_MS = 1000;

const parse = (html) => new DOMParser().parseFromString(html, "text/html");
const all = (selector, within = document) => [...within.querySelectorAll(selector)];

// A page that answered a form becomes an ordinary entry in the history, so Back never asks to send it again.
history.replaceState(null, "");

// Forms

function showWhatApplies() {
  for (const part of all("[data-when]")) {
    const control = document.getElementById(`f-${part.dataset.when}`);
    part.hidden = control.type === "checkbox" ? !control.checked : control.value !== part.dataset.is;
  }
}

// fetch cannot report an upload's progress.
function post(data, onProgress) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.responseType = "blob";
    request.upload.onprogress = onProgress;
    request.onload = () => resolve(request);
    request.onerror = reject;
    request.open("POST", location.href);
    request.setRequestHeader("X-In-Place", "1");
    request.send(data);
  });
}

function withoutFiles(data) {
  const texts = new FormData();
  for (const [name, value] of data) if (typeof value === "string") texts.append(name, value);
  return texts;
}

async function send(form, button) {
  const [bar, status] = form.querySelector(".sending").children;
  let data = new FormData(form, button);
  if (button?.hasAttribute("data-no-files")) data = withoutFiles(data);
  form.dataset.sending = "";
  bar.hidden = false;
  status.textContent = "Working…";
  try {
    const answer = await post(data, ({ loaded, total }) => {
      if (loaded < total) Object.assign(bar, { max: total, value: loaded });
      else bar.removeAttribute("value");
      status.textContent = loaded < total ? `Uploading: ${Math.floor((100 * loaded) / total)}%` : "Working…";
    });
    const page = parse(await answer.response.text());
    const fileName = answer.getResponseHeader("Content-Disposition")?.match(/filename="(.*)"/)[1];
    if (fileName) {
      Object.assign(document.createElement("a"), { href: URL.createObjectURL(answer.response), download: fileName }).click();
      status.textContent = `Done. The answer was downloaded as ${fileName}.`;
    } else if (answer.status === 204) {
      return location.assign(answer.getResponseHeader("Location")); // it stays busy, so it is not sent twice
    } else if (answer.status === 200 || page.querySelector("[data-in-place]")) {
      showInPlace(page);
    } else if (answer.status === 401) {
      status.textContent = "Your session has ended. Sign in again in another tab, then send this form again.";
    } else {
      const problem = page.querySelector("main p")?.textContent;
      status.textContent = answer.status === 413 ? "That is too large to send." : problem ?? "It failed. Try again.";
    }
  } catch {
    status.textContent = "It could not be sent. Check the connection and the file, and try again.";
  }
  settle(form, status.textContent);
}

function settle(form, message) {
  const [bar, status] = form.querySelector(".sending").children;
  bar.hidden = true;
  status.textContent = message;
  delete form.dataset.sending;
}

function showInPlace(page) {
  const main = page.querySelector("main");
  for (const fold of all("details[id][open]")) page.getElementById(fold.id)?.setAttribute("open", "");
  const files = new Map(all("input[type=file]").map((input) => [input.id, input.files]));
  document.querySelector("main").replaceWith(main);
  for (const input of all("input[type=file]")) input.files = files.get(input.id) ?? null;
  document.title = page.title;
  const changed = document.getElementById(`field-${main.querySelector("[data-focus]")?.dataset.focus}`);
  const control = changed && (document.getElementById(changed.id.replace("field-", "f-")) ?? changed);
  const target = control?.matches("fieldset") ? control.querySelector("input, select, textarea") : control;
  (document.getElementById("outcome") ?? target ?? main).focus();
}

// A column's values are offered once the column is chosen.
async function redraw(select) {
  const data = withoutFiles(new FormData(select.form));
  data.set("_do", `redraw:${select.name}`);
  const page = parse(await (await post(data)).response.text());
  if (select.value !== data.get(select.name)) return; // it has changed again
  for (const part of all("[data-follows]")) {
    if (part.dataset.follows === select.name) part.replaceWith(page.getElementById(part.id) ?? part);
  }
}

document.addEventListener("submit", (event) => {
  if (!event.target.hasAttribute("data-in-place")) return;
  event.preventDefault();
  if (!("sending" in event.target.dataset)) send(event.target, event.submitter);
});

document.addEventListener("change", ({ target }) => {
  showWhatApplies();
  if (target.hasAttribute("data-redraws")) redraw(target);
  if (target.type === "file") target.form.querySelector("[value=restart]")?.click();
  if (target.form?.id === "compared") carryTicks(target.form);
});
addEventListener("pageshow", ({ persisted }) => {
  showWhatApplies();
  if (!persisted) return;
  leaving = false;
  for (const form of all("[data-sending]")) settle(form, "");
});

// Ticked policies stay ticked on the other pages of their list, and through a search.
function carryTicks(form) {
  const ticked = new FormData(form).getAll("policy");
  for (const link of all(".pager a")) {
    const address = new URL(link.href);
    address.searchParams.delete("policy");
    for (const id of ticked) address.searchParams.append("policy", id);
    link.href = address;
  }
  const inputs = ticked.map((value) => Object.assign(document.createElement("input"), { type: "hidden", name: "policy", value }));
  document.getElementById("carried").replaceChildren(...inputs);
}

// Live parts

let pressing = false;
addEventListener("pointerdown", () => (pressing = true));
for (const end of ["pointerup", "pointercancel", "blur"]) addEventListener(end, () => (pressing = false));

// Nodes that have not changed stay in place, and so keep the focus and any click that has begun on them.
function patch(shown, fresh) {
  if (shown.isEqualNode(fresh)) return;
  if (shown.nodeName !== fresh.nodeName || !(shown instanceof Element)) return shown.replaceWith(fresh);
  for (const name of shown.getAttributeNames()) if (!fresh.hasAttribute(name)) shown.removeAttribute(name);
  for (const { name, value } of fresh.attributes) shown.setAttribute(name, value);
  let old = shown.firstChild;
  for (const child of [...fresh.childNodes]) {
    const same = child.id && document.getElementById(child.id);
    while (same?.parentNode === shown && old !== same) old = removed(old);
    if (old && (old.id ?? "") === (child.id ?? "")) {
      const next = old.nextSibling;
      patch(old, child);
      old = next;
    } else shown.insertBefore(child, old);
  }
  while (old) old = removed(old);
}

function removed(node) {
  const next = node.nextSibling;
  node.remove();
  return next;
}

let leaving = false;
addEventListener("beforeunload", () => (leaving = true));

async function refresh() {
  const shown = document.getElementById("live");
  if (!shown) return;
  try {
    const response = document.hidden ? null : await fetch(location.href);
    if (response && response.status < 500) {
      const fresh = parse(await response.text()).getElementById("live");
      // A reload would call off a click's own navigation, and a moved row would lose the click.
      if (!pressing && !leaving) {
        if (!fresh) return location.reload(); // the report is sealed, or the session has ended
        patch(shown, fresh);
      }
    }
  } catch {
    // The service may be restarting: try again.
  }
  setTimeout(refresh, PAUSE_MS);
}

setTimeout(refresh, PAUSE_MS);
