// Lists the model calls, and shows one of them whole: the newest decision, or the one chosen.

import {nodes} from './drawing.js';
import {fetchPicture} from './pictures.js';
import {answerOf, byId, clock, count, duration, element, percent, setText, syncRows} from './show.js';

let calls = [], whole, previews, now = 0;
let chosen = {}; // a call's id, a place, or neither
let loaded = '', loading = false;

export function reset() {
  [calls, loaded] = [[], ''];
  byId('decision').replaceChildren();
  choose({});
}

export function choose(choice) {
  chosen = choice;
  byId('follow').hidden = chosen.id === undefined && chosen.place === undefined;
  render();
}

byId('follow').onclick = () => choose({});
document.addEventListener('visibilitychange', render);

export function update(frame) {
  [calls, whole, now] = [(frame.calls ?? []).toReversed(), frame.whole, frame.seconds];
  previews = frame.previews;
  render();
}

const askerOf = call => nodes[call.place]?.label ?? 'outside the tree';

// current prefers an answer to a question, or a node that asks all the time would show none.
function current() {
  if (chosen.id !== undefined) return calls.find(call => call.id === chosen.id);
  const candidates = calls.filter(call => chosen.place === undefined || call.place === chosen.place);
  return candidates.find(call => call.state !== 'asking') ?? candidates[0];
}

function render() {
  const showing = current();
  syncRows(byId('calls'), calls, call => call.id, call => {
    const row = element('button', 'call', element('time', '', clock(call.at)), element('span', 'asker', askerOf(call)),
      element('span', 'answer'), element('span', 'number'), element('span', 'number'));
    row.onclick = () => choose({id: call.id});
    return row;
  }, (row, call) => {
    const [, , answer, probability, took] = row.children;
    if (row.dataset.state !== call.state) row.dataset.state = call.state;
    row.classList.toggle('showing', call === showing);
    setText(answer, {asking: 'asking…', halted: 'halted'}[call.state] ?? answerOf(call));
    setText(probability, call.probability === undefined ? '' : percent(call.probability));
    setText(took, duration(call.state === 'asking' ? Math.max(now - call.at, 0) : call.seconds));
  });
  if (showing) load(showing);
}

// load makes one request at a time, and then looks again at what is wanted. A hidden tab has no image made for it.
async function load({id, state}) {
  const version = `${id} ${state} ${Boolean(whole)}`;
  if (loading || version === loaded || document.hidden && !whole) return;
  [loaded, loading] = [version, true];
  const call = await (whole?.find(call => call.id === id) ?? fetch(`calls/${id}`).then(response => response.json()).catch(() => null));
  const pictures = await picturesOf(call); // first, so that no answer is ever beside another call's image
  loading = false;
  if (call) show(call, pictures);
  else byId('decision').replaceChildren(element('article', 'facts', 'This call is no longer kept.'));
  render();
}

const mostPictures = 4;
let lastPictures = new Map(); // by name, since several calls often ask about one image

async function picturesOf(call) {
  const names = [...new Set(call?.prompt.map(message => message.image).filter(Boolean))].slice(-mostPictures);
  const pictures = new Map();
  for (const name of names) {
    const last = lastPictures.get(name);
    pictures.set(name, last?.matches('canvas') ? last : await fetchPicture(`image?${new URLSearchParams({name})}`, previews?.[name]));
  }
  lastPictures = pictures;
  return [...pictures.values()];
}

function show(call, pictures) {
  const {prompt, cached, completion} = call.usage ?? {};
  const facts = [
    `${call.kind} at ${clock(call.at)}`, call.state !== 'answered' && call.state,
    prompt && `${count(prompt)} prompt tokens, ${count(cached)} cached`,
    call.kind === 'generate' && completion && `${count(completion)} written`, call.finish && call.finish !== 'end' && `ended by ${call.finish}`,
  ];
  const turns = call.prompt.filter(({content, image}) => content || !image)
    .map(({role, content, image}) => element('p', '', element('b', '', image ? `${role}, with an image` : role), content));
  byId('decision').replaceChildren(element('article', '',
    element('h3', '', element('span', '', askerOf(call)), call.state !== 'asking' && element('span', 'number', duration(call.seconds))),
    element('p', 'facts', facts.filter(Boolean).join(' · ')),
    call.question && element('p', 'question', call.question),
    pictures.length && element('figure', '', ...pictures),
    turns.length && element('div', 'prompt', element('div', '', ...turns)),
    call.options && element('div', 'options', ...call.options.map(optionRow), call.others && element('p', 'facts', `and ${count(call.others)} less likely`)),
    call.kind === 'decide' && call.state === 'answered' && element('p', 'outcome', outcomeOf(call)),
    call.reply && element('p', 'reply', call.reply),
    call.state === 'failed' && element('p', 'reply failed', call.answer)));
}

function outcomeOf({answer, probability, threshold, unsure}) {
  if (!threshold) return `Decided: ${answer}, the likeliest answer. There is no threshold.`;
  if (unsure) return `Unsure: ${answer} has ${percent(probability)}, under the threshold of ${percent(threshold)}.`;
  return `Decided: ${answer}, with ${percent(probability)}. The threshold is ${percent(threshold)}.`;
}

function optionRow({text, probability, logprob}) {
  const bar = element('i');
  bar.style.width = percent(probability);
  const label = element('span', 'text', text);
  label.title = JSON.stringify(text);
  return element('div', 'option', label, element('span', 'bar', bar),
    logprob !== undefined && element('span', 'number', `${logprob.toFixed?.(2) ?? logprob} nats`), element('span', 'number', percent(probability)));
}
