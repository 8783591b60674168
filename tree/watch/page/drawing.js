// Draws the tree: a card for each node that is not folded away, and the edges.

import * as camera from './camera.js';
import {edgeTo, layOut, shownChildren} from './layout.js';
import {answerOf, byId, element, percent, setText} from './show.js';

export let nodes = []; // by place
export let shown = []; // depth first
let size;

const statuses = {i: 'idle', r: 'running', s: 'success', f: 'failure', k: 'skipped', h: 'halted'};
const mostShownAtFirst = 150;

const icons = [
  [/^(CompletionCondition|Ask|AskImage|Select|Generate|ChatFarewell|ChatReply|.*LogLikelihood)$/, '✦'],
  [/^ReactiveSequence$/, 'R→'], [/^ReactiveFallback$/, 'R?'], [/Sequence/, '→'], [/Fallback|^Recovery/, '?'], [/^Parallel/, '⇉'],
  [/^(Repeat|Retry|Until|Loop|KeepRunning|RoundRobin|Consume)/, '↻'], [/^(Timeout|Delay|Sleep|RateController)$/, '◷'],
  [/^Inverter$/, '!'], [/^SubTree$/, '▣'], [/Condition$|^Poll$|^(Is|Was)[A-Z]/, '◇'],
];

function iconOf(node) {
  return icons.find(([kind]) => kind.test(node.kind))?.[1] ?? ['▸', '○'][node.children.length] ?? '⋔';
}

// plant starts on a new tree, with its depths folded if it is large.
export function plant(shapes) {
  nodes = shapes.map((shape, id) => ({...shape, id, label: shape.name || shape.kind, children: [], size: 1, depth: 0}));
  const perDepth = [];
  for (const node of nodes) {
    if (node.parent = nodes[node.parent]) {
      node.parent.children.push(node);
      node.depth = node.parent.depth + 1;
    }
    perDepth[node.depth] = (perDepth[node.depth] ?? 0) + 1;
  }
  let total = 0;
  const depthsShown = perDepth.filter(count => (total += count) <= mostShownAtFirst).length;
  for (const node of nodes.toReversed()) {
    if (node.parent) node.parent.size += node.size;
    node.folded = node.depth >= Math.max(depthsShown - 1, 1) && node.children.length > 0;
  }
  fit();
}

// detailOf gives a card's second line: its kind, or else its ports.
function detailOf(node) {
  return node.name ? node.kind : (node.ports ?? []).filter(port => !port.leftOut).map(port => port.text).join(', ');
}

const ruler = document.createElement('canvas').getContext('2d');

function widthOf(node, style) {
  const measure = (text, font) => (ruler.font = `${font} ${getComputedStyle(document.body).fontFamily}`, ruler.measureText(text).width);
  node.text ??= {label: measure(node.label, '500 13px'), detail: Math.max(measure(detailOf(node), '11px'), iconOf(node) === '✦' ? 135 : 0)};
  const text = style === 'roomy' ? Math.min(Math.max(node.text.label, node.text.detail), 220) + 10 : Math.min(node.text.label, 220);
  return 2 * Math.ceil((text + 50 + (node.folded ? 16 + 7 * String(node.size - 1).length : 0)) / 2);
}

function build(node) {
  const icon = element('span', 'icon', iconOf(node));
  icon.title = 'Set or clear a breakpoint';
  icon.ariaHidden = true;
  node.detail = element('span', 'detail', detailOf(node));
  node.card = element('div', 'node', icon, element('span', 'words', element('span', 'label', node.label), node.detail),
    node.children.length && element('span', 'folded', `+${node.size - 1}`));
  Object.assign(node.card, {id: `node-${node.id}`, role: 'treeitem', ariaLevel: node.depth + 1, title: `${node.label}\n${node.kind}`});
  node.card.classList.toggle('model', icon.textContent === '✦');
  node.edge = document.createElementNS('http://www.w3.org/2000/svg', 'path');
}

function draw() {
  size = layOut(nodes[0], camera.frame(), widthOf);
  const walk = node => [node, ...shownChildren(node).flatMap(walk)];
  shown = walk(nodes[0]);
  byId('nodes').className = size.style.name;
  for (const id of ['nodes', 'quiet-edges', 'live-edges']) byId(id).replaceChildren();
  for (const node of shown) {
    if (!node.card) build(node);
    Object.assign(node.card.style, {left: `${node.x}px`, top: `${node.y}px`, width: `${node.width}px`, height: `${size.style.card}px`});
    if (node.children.length) node.card.ariaExpanded = !node.folded;
    if (node.parent) node.edge.setAttribute('d', edgeTo(node, size.style));
    byId('nodes').append(node.card);
    node.painted = null;
    paint(node);
  }
}

export function fit() {
  if (!nodes.length) return;
  draw();
  camera.fit(size);
}

new ResizeObserver(() => camera.moved || fit()).observe(byId('canvas'));

// fold keeps the node where it is on the screen, if the user has chosen a view.
export function fold(node, folded) {
  if (!node.children.length) return;
  node.folded = folded;
  if (!camera.moved) return fit();
  const before = node.card.getBoundingClientRect();
  draw();
  const after = node.card.getBoundingClientRect();
  camera.pan(before.left - after.left, before.top - after.top);
}

export function reveal(node) {
  let hidden = false;
  for (let above = node.parent; above; above = above.parent) {
    hidden ||= above.folded;
    above.folded = false;
  }
  if (hidden) (camera.moved ? draw : fit)();
  camera.reveal(node.card);
}

export const nodeAt = target => nodes[target.closest('.node')?.id.slice('node-'.length)];

export function update(frame) {
  const breakpoints = new Set(frame.breakpoints);
  for (const node of nodes) {
    const letter = frame.statuses[node.id];
    node.status = statuses[letter.toLowerCase()];
    node.fresh = letter < 'a' || node.status === 'running';
    node.breakpoint = breakpoints.has(node.id);
    node.held = node.id === frame.held;
    node.blamed = node.path === frame.fault?.path;
    node.aboveHold = false;
    node.counts = frame.counts[node.id];
  }
  for (let node = nodes[frame.held]; node; node = node.parent) node.aboveHold = true;
  for (const call of frame.calls ?? []) if (call.place >= 0) nodes[call.place].call = call;
  shown.forEach(paint);
}

function verdictOf(call) {
  const {state, probability} = call, answer = answerOf(call);
  if (state !== 'answered') return state === 'asking' ? 'asking…' : state;
  return probability === undefined ? answer : `${percent(probability)} ${answer}`;
}

// paint touches the document only where something has changed.
function paint(node) {
  const {card, status = 'idle', fresh = false, breakpoint = false, held = false, blamed = false, aboveHold} = node;
  const verdict = node.call && verdictOf(node.call);
  const painted = [status, fresh, breakpoint, held, blamed, aboveHold, verdict].join();
  if (painted === node.painted) return;
  node.painted = painted;
  card.dataset.status = status;
  card.ariaLabel = [node.label, node.name && node.kind, status, verdict, breakpoint && 'breakpoint', held && 'held'].filter(Boolean).join(', ');
  for (const [name, on] of Object.entries({fresh, breakpoint, held, blamed})) card.classList.toggle(name, on);
  if (node.call) card.classList.add('model');
  card.classList.toggle('asked', Boolean(node.call));
  setText(node.detail, node.call ? verdict : detailOf(node));
  node.edge.classList.toggle('held', Boolean(aboveHold));
  byId(aboveHold || status === 'running' ? 'live-edges' : 'quiet-edges').append(node.edge);
}
