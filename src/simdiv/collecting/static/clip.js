// Sends an answer without leaving the page, so that a failure loses nothing that was typed.
const form = document.querySelector("#answer");
const audio = form.querySelector("audio");
const problem = form.querySelector(".problem");
const boxes = [...form.querySelectorAll("[type=checkbox]")];
const none = form.querySelector("#none");
const draftName = `${form.dataset.annotator} ${form.action}`;
const PATIENCE_MS = 20000;
let heard = false;

function say(text) {
  problem.textContent = text;
  problem.scrollIntoView({ block: "nearest" });
}

// A draft outlives a reload, but not its tab. A browser may refuse storage; the page works without it.
function withDrafts(use) {
  try {
    use(sessionStorage);
  } catch {}
}

async function send(address) {
  const buttons = form.querySelectorAll("button");
  buttons.forEach((button) => (button.disabled = true));
  try {
    const reply = await fetch(address, {
      method: "POST",
      body: new URLSearchParams(new FormData(form)),
      headers: { Accept: "application/json" },
      signal: AbortSignal.timeout?.(PATIENCE_MS),
    });
    if (reply.status === 204) {
      withDrafts((drafts) => drafts.removeItem(draftName));
      location.replace("/work");
      return;
    }
    say((await reply.json()).problem);
  } catch {
    say("The server did not answer. Your work is still here: keep this page open, and send it again in a moment.");
  }
  buttons.forEach((button) => (button.disabled = false));
}

withDrafts((drafts) => {
  const draft = JSON.parse(drafts.getItem(draftName));
  if (!draft) return;
  form.sentence.value = draft.sentence;
  boxes.forEach((box, place) => (box.checked = draft.ticks[place]));
});

form.addEventListener("input", ({ target }) => {
  if (target.checked) {
    for (const box of boxes) if ((box === none) !== (target === none)) box.checked = false;
  }
  const draft = { sentence: form.sentence.value, ticks: boxes.map((box) => box.checked) };
  withDrafts((drafts) => drafts.setItem(draftName, JSON.stringify(draft)));
});

form.addEventListener("submit", (event) => {
  event.preventDefault();
  if (!heard && !audio.played.length) say("Please listen to the clip first.");
  else if (none && !boxes.some((box) => box.checked)) say("Please tick the sounds that you hear, or None of these.");
  else send(form.action);
});

form.querySelector("#skip").addEventListener("click", () => {
  if (confirm("Skip this clip? You will not get it again.")) send(`${form.action}/skip`);
});

const unplayable = () => say("The clip could not be played. Reload the page; if that does not help, skip the clip.");
audio.addEventListener("error", unplayable);
audio.addEventListener("playing", () => (heard = true));
if (audio.error) unplayable();
