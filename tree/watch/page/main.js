// Follows the program's frames, and sends it the debugger's commands.

import * as board from './board.js';
import * as breakpoints from './breakpoints.js';
import * as camera from './camera.js';
import * as decisions from './decisions.js';
import * as drawing from './drawing.js';
import * as find from './find.js';
import * as selection from './selection.js';
import * as status from './status.js';
import {byId} from './show.js';

let news = {}; // the last from stream.js
let run, shapes, frame; // each is undefined until this run has sent it
let drawn; // the shapes on the canvas, as text

// Chrome on Android has no shared workers.
const stream = globalThis.SharedWorker ? new SharedWorker('stream.js').port : new Worker('stream.js');
stream.onmessage = ({data}) => {
  stream.postMessage(data.version);
  const old = news;
  news = data;
  const isNewRun = news.run !== old.run;
  if (isNewRun) beginRun();
  if (news.tree && !shapes) plant();
  if (news.frame && (isNewRun || news.frame !== old.frame)) showFrame();
  showStatus();
};
stream.postMessage(-1);

const showStatus = () => status.update(run, frame, news);
setInterval(showStatus, 250); // silence sends no message

// beginRun takes all that the last run left off the page.
function beginRun() {
  run = JSON.parse(news.run);
  shapes = frame = undefined;
  document.body.classList.add('treeless');
  decisions.reset();
  for (const node of drawing.nodes) node.call = null;
  paint({statuses: 'i'.repeat(drawing.nodes.length), counts: drawing.nodes.map(() => [0, 0, 0]), held: -1});
}

function plant() {
  shapes = JSON.parse(news.tree);
  send('restore', breakpoints.recall(shapes));
  document.body.classList.remove('treeless');
  if (news.tree === drawn) return; // the same tree again keeps its view
  drawn = news.tree;
  selection.select(null);
  drawing.plant(shapes);
  document.title = `${drawing.nodes[0].label} · Sapwood`;
}

function showFrame() {
  const previous = frame;
  frame = JSON.parse(news.frame);
  if (!frame.statuses) return; // the run has no tree yet
  paint(frame);
  const areNew = !previous?.edited || String(frame.breakpoints) !== String(previous.breakpoints);
  if (frame.edited && areNew) breakpoints.keep(shapes, frame.breakpoints ?? []);
  if (frame.held >= 0 && frame.held !== previous?.held) drawing.reveal(drawing.nodes[frame.held]);
}

function paint(frame) {
  for (const part of [drawing, decisions, board, selection, find]) part.update(frame);
}

// Commands go one at a time, to arrive in order. If one fails, the stream has failed too, and says so.
let sending = Promise.resolve();
function send(command, places = []) {
  const query = new URLSearchParams([['run', run.id], ...places.map(place => ['place', place])]);
  const post = () => fetch(`debug/${command}?${query}`, {method: 'POST', signal: AbortSignal.timeout(5000)});
  sending = sending.then(post).catch(() => {});
}

// A suspended program would obey a command much later, when nobody expects it.
const order = (command, places) => status.listening && send(command, places);

const toggleBreakpoint = node => node && order(node.breakpoint ? 'unbreak' : 'break', [node.id]);
const toggleFold = node => node && drawing.fold(node, !node.folded);

for (const command of ['pause', 'continue', 'step', 'tick']) byId(command).onclick = () => order(command);
byId('zoom-in').onclick = () => camera.zoom(1.25);
byId('zoom-out').onclick = () => camera.zoom(0.8);
byId('fit').onclick = drawing.fit;
byId('selection').onclick = ({target}) => target.matches('.break') && toggleBreakpoint(selection.selected);
byId('canvas').ondblclick = ({target}) => target.matches('.icon, .folded') || toggleFold(drawing.nodeAt(target));
byId('canvas').onclick = ({target}) => {
  const node = drawing.nodeAt(target);
  if (target.matches('.icon')) toggleBreakpoint(node);
  else if (target.matches('.folded')) toggleFold(node);
  else selection.select(node);
};

const keys = {
  p: () => order('pause'), c: () => order('continue'), s: () => order('step'), t: () => order('tick'),
  b: () => toggleBreakpoint(selection.selected),
  r: () => selection.seek(node => node.status === 'running' && !node.children.some(child => child.status === 'running')),
  f: drawing.fit, '+': () => camera.zoom(1.25), '=': () => camera.zoom(1.25), '-': () => camera.zoom(0.8),
  '/': () => byId('find').select(), '?': () => byId('help').togglePopover(),
};
const treeKeys = {
  ArrowUp: () => selection.move((_, i) => drawing.shown[i - 1]),
  ArrowDown: () => selection.move((_, i) => drawing.shown[i + 1]),
  ArrowLeft: () => selection.move(node => node.parent),
  ArrowRight: () => selection.move(node => node.children[0]),
  Enter: () => toggleFold(selection.selected),
  Escape: () => selection.select(null),
};
const pans = {ArrowUp: [0, 80], ArrowDown: [0, -80], ArrowLeft: [80, 0], ArrowRight: [-80, 0]};

document.addEventListener('keydown', event => {
  const {key, target} = event;
  if (event.ctrlKey || event.metaKey || event.altKey || target.matches('input') || !drawing.nodes.length) return;
  const takenElsewhere = target.closest('aside') || key === 'Enter' && target.matches('button') || byId('help').matches(':popover-open');
  const action = event.shiftKey && pans[key] ? () => camera.pan(...pans[key]) : keys[key.toLowerCase()] ?? (!takenElsewhere && treeKeys[key]);
  if (!action) return;
  event.preventDefault();
  if (treeKeys[key]) byId('nodes').focus({preventScroll: true});
  action();
});
