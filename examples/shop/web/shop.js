// Whatever the server says is written as text, never as markup.

const $ = (id) => document.getElementById(id);
const money = (cents) => (cents / 100).toLocaleString("en-US", { style: "currency", currency: "USD" });
const fields = ["sku", "quantity", "card"];
const patience = 20_000; // ms; longer than the shop waits for its payment provider

let session = null;
let busy = false;
let checkouts = 0;

// A Failure is a call that did not succeed. It has a problem if the shop answered.
class Failure extends Error {
  constructor(state, problem = {}) {
    super(state);
    Object.assign(this, { state, problem });
  }
}

// The page branches on the code, which is stable, and never on the message.
const states = {
  unauthenticated: "signed-out",
  session_expired: "expired",
  customers_only: "forbidden",
  payment_unconfirmed: "unconfirmed",
  outcome_unknown: "unconfirmed",
};

const titles = {
  "paid": "Thank you",
  "failed": "That did not work",
  "signed-out": "Not signed in",
  "expired": "Session expired",
  "forbidden": "Not allowed",
  "unconfirmed": "Payment not confirmed",
  "offline": "You are offline",
  "no-answer": "No answer from the shop",
};

async function call(method, path, body, extraHeaders) {
  const headers = { "Content-Type": "application/json", ...extraHeaders };
  if (session) headers["Authorization"] = `Bearer ${session.token}`;
  if ($("language").value) headers["Accept-Language"] = $("language").value;

  // Read first, as a connection that drops later may have carried the request.
  // It is no reason not to try: loopback works offline.
  const online = navigator.onLine;
  let response, answer;
  try {
    response = await fetch(path, { method, headers, body: JSON.stringify(body), signal: AbortSignal.timeout(patience) });
    answer = response.status === 204 ? null : await response.json();
  } catch {
    throw new Failure(online || response ? "no-answer" : "offline");
  }
  if (response.ok) return answer;
  // A gateway's own error says nothing of what the shop did.
  if (!response.headers.get("Content-Type")?.startsWith("application/problem+json")) throw new Failure("no-answer");
  throw new Failure(states[answer.code] ?? "failed", { ...answer, language: response.headers.get("Content-Language") });
}

function show(state, { message = "", language, advice = "", reference = "", link }) {
  $("notice").dataset.state = state;
  $("title").textContent = titles[state];
  $("message").textContent = message;
  $("message").lang = language ?? "en";
  $("advice").textContent = advice;
  $("reference").textContent = reference;
  $("reference-line").hidden = !reference;
  $("more").hidden = !link;
  if (link) Object.assign($("more"), link);
  $("notice").hidden = false;
  $("notice").scrollIntoView({ block: "nearest" });
}

function showFailure(failure, ifUnanswered = "Try again later.") {
  if (!(failure instanceof Failure)) throw failure;
  const { state, problem } = failure;
  if (state === "expired") setSession(null);
  markFields(problem.errors);
  const orderID = problem.data?.order_id;
  show(state, {
    message: problem.detail,
    language: problem.language,
    advice: { "offline": "Reconnect, then try again.", "no-answer": ifUnanswered }[state],
    reference: problem.request_id,
    link: orderID ? receiptLink(orderID) : problem.code && { href: `errors/${encodeURIComponent(problem.code)}`, textContent: "About this error" },
  });
}

function receiptLink(id) {
  return { href: `orders/${encodeURIComponent(id)}/receipt`, textContent: `Receipt for order ${id}` };
}

function markFields(errors = []) {
  for (const field of fields) {
    const text = errors.filter((error) => error.field === field).map((error) => error.detail).join(" ");
    $(`${field}-error`).textContent = text;
    $(field).ariaInvalid = text ? "true" : null;
  }
}

function setSession(next) {
  session = next;
  $("who").textContent = session ? `Signed in as a ${session.role}.` : "Not signed in.";
  $("expire").disabled = !session;
}

function setBusy(next) {
  busy = next;
  $("buy").ariaDisabled = busy ? "true" : null; // "disabled" would drop the keyboard's focus
}

// act runs one action at a time, and frees the button however it ends.
async function act(action, ifUnanswered) {
  if (busy) return;
  setBusy(true);
  $("notice").hidden = true;
  markFields();
  try {
    await action();
  } catch (failure) {
    showFailure(failure, ifUnanswered);
  } finally {
    setBusy(false);
  }
}

async function loadStock() {
  const stock = await call("GET", "stock");
  const chosen = $("sku").value;
  $("sku").replaceChildren(...Object.entries(stock).map(([sku, { cents, available }]) =>
    new Option(`${sku} · ${money(cents)} · ${available} left`, sku, false, sku === chosen)));
}

const degradedNotes = {
  last_good: "Recommendations are unavailable just now. These are from a moment ago.",
  default: "Recommendations are unavailable just now. This is our standard pick.",
  none: "Recommendations are unavailable just now.",
};

// The page can do without these, so a failure gets a note and no alert.
async function loadRecommendations() {
  const { items, source } = await call("GET", "recommendations").catch(() => ({ items: [], source: "none" }));
  $("suggestions").replaceChildren(...items.map(({ sku, reason }) =>
    Object.assign(document.createElement("li"), { textContent: `${sku} · ${reason}` })));
  $("degraded").textContent = degradedNotes[source] ?? "";
}

async function buy() {
  try {
    const cart = { sku: $("sku").value, quantity: Number($("quantity").value), card: $("card").value };
    // The number lets the shop refuse a copy that the browser sends by itself.
    const order = await call("POST", "orders", cart, { "Checkout-Number": ++checkouts });
    show("paid", { message: `Order ${order.id} is paid: ${order.quantity} × ${order.sku}, ${money(order.cents)}.`, link: receiptLink(order.id) });
  } finally {
    loadStock().catch(() => {}); // a stale count must not hide what became of the order
  }
}

$("cart").addEventListener("submit", (event) => {
  event.preventDefault();
  act(buy, "Your order may have been placed. Check before you buy again.");
});

// A quick answer frees the button between the clicks of a double click, or the
// repeats of a held key.
$("buy").addEventListener("click", (event) => {
  if (event.detail > 1) event.preventDefault();
});
$("cart").addEventListener("keydown", (event) => {
  if (event.key === "Enter" && event.repeat) event.preventDefault();
});

for (const role of ["customer", "visitor"]) {
  $(role).addEventListener("click", () => act(async () => setSession(await call("POST", "session", { role }))));
}

// The page keeps its token, as it would if the session had run out by itself.
$("expire").addEventListener("click", () => act(async () => {
  await call("DELETE", "session");
  $("who").textContent = "Expired on the server. Now try to buy.";
}));

setSession(null);
loadRecommendations();
loadStock().catch((failure) => showFailure(failure, "Reload the page to try again."));
