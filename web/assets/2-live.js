// An open page fetches itself again, and changes only the nodes that differ.
// What is left alone keeps its scroll position, focus, selection and typed text.
const refreshMillis = 2000;
const patienceMillis = 15000;
const main = document.getElementById("main");
const toggle = document.getElementById("live");

function morph(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.data !== fresh.data) old.data = fresh.data;
    return;
  }
  if (fresh.hasAttribute("data-keep") || old.isEqualNode(fresh)) return;
  for (const name of old.getAttributeNames()) {
    if (!fresh.hasAttribute(name) && name !== "open" && name !== "data-done") old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  morphChildren(old, fresh);
}

// Children with an id are matched by it, and the others by their order.
function morphChildren(old, fresh) {
  const wanted = new Set([...fresh.children].map((child) => child.id));
  const byID = new Map();
  for (const child of [...old.children]) {
    if (!child.id) continue;
    if (wanted.has(child.id)) byID.set(child.id, child);
    else child.remove();
  }
  let next = old.firstChild;
  for (const child of [...fresh.childNodes]) {
    let match = child.id ? byID.get(child.id) : !next?.id && next;
    byID.delete(child.id);
    if (match?.nodeName !== child.nodeName) match = null;
    if (match) morph(match, child);
    // Moving a node would cost it its focus and scroll position, so what stands before it goes instead.
    while (match && match !== next && !next.id) next = drop(next);
    if (match && match === next) next = next.nextSibling;
    else old.insertBefore(match ?? child, next);
  }
  while (next) next = drop(next);
}

// drop removes a node, and returns the one after it.
function drop(node) {
  const after = node.nextSibling;
  node.remove();
  return after;
}

// The log is anchored at its end, so new lines would push up those that someone has scrolled back to.
function holdingLog(change) {
  const log = document.getElementById("log");
  const top = log?.getBoundingClientRect().top;
  const line = log?.scrollTop < -4 && [...log.querySelectorAll("p")].find((p) => p.getBoundingClientRect().top >= top);
  const offset = () => line.getBoundingClientRect().top - log.getBoundingClientRect().top;
  const before = line && offset();
  change();
  if (line && line.isConnected) log.scrollTop += offset() - before;
}

function showState(state) {
  toggle.dataset.state = state;
  toggle.textContent = { live: "Live", paused: "Paused", offline: "Offline" }[state];
  document.getElementById("stale").hidden = state !== "offline";
}

let timer, request;
const paused = () => toggle.dataset.state === "paused";

async function refresh() {
  clearTimeout(timer);
  request?.abort();
  if (paused() || document.hidden || !main.hasAttribute("data-live")) return;
  const mine = (request = new AbortController());
  try {
    const signal = AbortSignal.any([mine.signal, AbortSignal.timeout(patienceMillis)]);
    const reply = await fetch(location.href, { headers: { "Jobsd-Refresh": "1" }, signal });
    if (reply.status === 401) return location.reload();
    const page = new DOMParser().parseFromString(await reply.text(), "text/html");
    const fresh = page.getElementById("main");
    // A proxy's error page is not jobsd's answer.
    if (!fresh?.querySelector("#stale")) throw new Error(reply.statusText);
    localise(fresh);
    holdingLog(() => morph(main, fresh));
    document.title = page.title;
    showState("live");
    toggle.hidden = !main.hasAttribute("data-live");
  } catch {
    if (mine.signal.aborted) return;
    showState("offline");
  }
  timer = setTimeout(refresh, refreshMillis);
}

if (toggle) {
  toggle.addEventListener("click", () => {
    showState(paused() ? "live" : "paused");
    refresh();
  });
  document.addEventListener("visibilitychange", refresh);
  timer = setTimeout(refresh, refreshMillis);
}
