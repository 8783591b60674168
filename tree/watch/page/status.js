// Says which run the page shows, and whether that is still how things stand.

import {nodes} from './drawing.js';
import {byId, count, duration, setText} from './show.js';

const staleAfter = 2; // seconds with no frame, or with no tick
const mostNames = 8;

export let listening = false; // whether a command would take effect now

export function update(run, frame, link) {
  const {state, text, notice = ''} = judge(frame, link);
  const hasTree = Boolean(frame?.statuses);
  listening = hasTree && !frame.ended && state !== 'stale';
  document.body.dataset.state = state;
  setText(byId('state'), text);
  setText(byId('run'), run ? describeRun(run, frame, link) : '');
  setText(byId('ticks'), hasTree ? describeTicks(frame) : '');
  setText(byId('notice'), notice);
  const faults = frame ? describeFaults(frame) : '';
  setText(byId('fault'), faults);
  byId('fault').hidden = !faults;

  byId('pause').hidden = state === 'held';
  byId('continue').hidden = state !== 'held';
  for (const id of ['pause', 'step', 'tick']) byId(id).disabled = !listening || state === 'paused';
}

// judge goes from what rules out the most to what rules out the least, so "Live" is what is left.
function judge(frame, {lost, heard}) {
  if (!heard) return lost ? {state: 'stale', text: 'Disconnected'} : {state: 'waiting', text: 'Connecting'};
  const lastKnown = `This is how things stood at ${timeOf(heard)}.`;
  if (frame?.ended) {
    const outcome = outcomeOf(frame);
    const state = ['failure', 'error', 'failed to start'].includes(outcome) ? 'broken' : 'ended';
    return {state, text: `${frame.replay ? 'Replay ended' : 'Ended'}: ${outcome}, at ${timeOf(heard)}`};
  }
  if (lost) return {state: 'stale', text: 'Disconnected', notice: `The program has died, or cannot be reached. ${lastKnown}`};
  if (secondsSince(heard) > staleAfter) {
    return {state: 'stale', text: `No frames since ${timeOf(heard)}`, notice: `The program is suspended, or cannot be reached. ${lastKnown}`};
  }
  if (!frame?.statuses) return {state: 'waiting', text: 'Waiting for the tree'};
  if (frame.held >= 0) return {state: 'held', text: `Held before ${nodes[frame.held].label}`, notice: describeHalts(frame, 'you continue')};
  if (frame.paused) return {state: 'paused', text: 'Paused by the program', notice: describeHalts(frame, 'the program resumes')};
  if (frame.quiet > staleAfter) return {state: 'quiet', text: 'Not ticking'};
  if (!frame.ticks) return {state: 'waiting', text: 'Waiting for the first tick'};
  return frame.replay ? {state: 'replay', text: 'Replay'} : {state: 'live', text: 'Live'};
}

function outcomeOf(frame) {
  if (!frame.ticks) return frame.error ? 'failed to start' : 'never started';
  const root = nodes[0].status;
  if (root === 'failure') return root;
  if (frame.error || frame.fault?.tick === frame.ticks) return 'error';
  return root === 'running' ? 'no longer watched' : root;
}

function describeRun({began, program, process}, frame, {heard}) {
  const started = `${frame?.replay ? 'Replay' : 'Run'} of ${program}, process ${process}, started at ${timeOf(began)}`;
  return frame?.ended ? `${started}, ended ${span(secondsSince(heard))} ago` : started;
}

function describeTicks({ticks, held, quiet, last, slowest}) {
  const age = quiet > staleAfter ? `, ${span(quiet)} ago` : '';
  return `tick ${count(held >= 0 ? ticks + 1 : ticks)}${age} · last ${duration(last)} · slowest ${duration(slowest)}`;
}

function describeFaults({fault, error, trouble}) {
  const errorIsNews = error !== fault?.message;
  return [fault && `Error at tick ${count(fault.tick)}: ${fault.message}`, errorIsNews && error, trouble].filter(Boolean).join('\n');
}

function describeHalts(frame, until) {
  const halted = (frame.halted ?? []).map(place => nodes[place]);
  const goingOn = nodes.filter(node => node.status === 'running' && !node.children.length);
  return [
    halted.length && `Halted, to start again when ${until}: ${namesOf(halted)}.`,
    goingOn.length && `Not halted, since nothing moves: ${namesOf(goingOn)}.`,
    'Guards and timers stand still.',
  ].filter(Boolean).join(' ');
}

function namesOf(named) {
  const names = named.slice(0, mostNames).map(node => node.label).join(', ');
  return named.length > mostNames ? `${names} and ${count(named.length - mostNames)} more` : names;
}

const secondsSince = moment => (Date.now() - moment) / 1000;

// timeOf gives the date too, unless that is today.
function timeOf(moment) {
  const date = new Date(moment);
  return date.toDateString() === new Date().toDateString() ? date.toLocaleTimeString() : date.toLocaleString();
}

function span(seconds) {
  if (seconds < 120) return `${Math.max(Math.floor(seconds), 0)} s`;
  return seconds < 7200 ? `${Math.floor(seconds / 60)} min` : `${Math.floor(seconds / 3600)} h`;
}
