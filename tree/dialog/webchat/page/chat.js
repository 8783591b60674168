const $ = id => document.getElementById(id);

// The id is this browser's key to its conversation.
const newID = () => [...crypto.getRandomValues(new Uint8Array(16))].map(b => b.toString(16).padStart(2, "0")).join("");
const visitor = localStorage.sapwoodVisitor ??= newID();

async function call(path, options) {
  let response;
  try {
    response = await fetch(`${visitor}/${path}`, options);
  } catch {
    throw new Error("the program does not answer");
  }
  if (!response.ok) throw new Error((await response.text()).trim());
  return response.json();
}

// fill replaces the paragraphs from an index on. Those that have not changed are left
// alone, and so is what is selected in them.
function fill(box, from, entries) {
  entries.forEach(({ role, text, waiting }, i) => {
    const p = box.children[from + i] ?? box.appendChild(document.createElement("p"));
    p.className = waiting ? `${role} waiting` : role;
    if (p.textContent !== text) p.textContent = text;
  });
  while (box.children.length > from + entries.length) box.lastChild.remove();
}

const scrollToEnd = () => { $("scroll").scrollTop = $("scroll").scrollHeight; };

// The epoch of the last log in which this browser had written, also before a reload.
let writtenIn = localStorage.sapwoodEpoch;

// keepIfLost says so if the program has forgotten the conversation, and keeps what is on the page.
function keepIfLost(view) {
  if (!writtenIn || writtenIn === view.epoch || !view.fresh) return;
  const lost = $("lost");
  lost.append(...$("log").children);
  const text = "The program no longer has your earlier conversation, since that was not saved. A new one starts here.";
  fill(lost, lost.children.length, [{ role: "system", text }]);
}

function show(view) {
  const scroll = $("scroll");
  const following = scroll.scrollHeight - scroll.scrollTop - scroll.clientHeight < 40;
  keepIfLost(view);
  fill($("log"), view.from, view.entries ?? []);
  writtenIn = localStorage.sapwoodEpoch = $("log").querySelector(".user") ? view.epoch : "";
  if (following) scrollToEnd();
  $("status").textContent = view.busy ? "Thinking…" : "";
}

let version = "none";

async function refresh() {
  try {
    const view = await call(`view?version=${version}`);
    if (view) {
      show(view);
      version = view.version;
    }
  } catch (error) {
    $("status").textContent = `Not connected: ${error.message}.`;
    version = "none";
  }
  setTimeout(refresh, document.hidden ? 2000 : 150);
}

// on runs a button's action. Its failure stays on the page until the next action.
function on(id, failure, action) {
  $(id).onclick = async () => {
    $("problem").textContent = "";
    try {
      await action();
    } catch (error) {
      $("problem").textContent = `${failure}: ${error.message}.`;
      scrollToEnd();
    }
  };
}

// Messages go one at a time, so that they arrive in order.
let sending = Promise.resolve();

on("send", "Not sent", async () => {
  const text = $("text");
  const body = text.value;
  text.value = "";
  text.focus();
  scrollToEnd();
  const sent = sending.then(() => call("send", { method: "POST", body }));
  sending = sent.catch(() => {});
  try {
    await sent;
  } catch (error) {
    text.value = text.value ? `${body}\n${text.value}` : body;
    throw error;
  }
});
on("show", "The memory cannot be shown", async () => {
  const kept = (await call("memory") ?? []).map(m => ({ role: m.Role, text: m.Content }));
  fill($("kept"), 0, kept.length ? kept : [{ role: "system", text: "The memory is empty." }]);
  $("memory").showModal();
});
on("delete", "Not cleared, so the messages are kept", async () => {
  $("confirm").close();
  await call("clear", { method: "POST" });
  $("lost").replaceChildren();
});
$("close").onclick = () => $("memory").close();
$("clear").onclick = () => $("confirm").showModal();
$("keep").onclick = () => $("confirm").close();

$("text").onkeydown = event => {
  if (event.key === "Enter" && !event.shiftKey && !event.isComposing) {
    event.preventDefault();
    $("send").click();
  }
};
refresh();
