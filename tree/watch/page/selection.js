// Selects a node, and shows its details and ports.

import * as decisions from './decisions.js';
import * as drawing from './drawing.js';
import {breakable, byId, count, element, setText} from './show.js';

export let selected;
let tally, breakButton;
let listed = []; // the selected node's ports that have a row
let linked = []; // the values of the entries that ports name

export const valueOf = port => linked[port.link];
const isAbsent = port => port.leftOut && !port.text;

export function select(node) {
  if (selected) selected.card.ariaSelected = null;
  selected = node;
  byId('selection').hidden = !node;
  byId('selection').classList.toggle('asks', Boolean(node?.call));
  decisions.choose(node?.call ? {place: node.id} : {});
  if (!node) return byId('nodes').removeAttribute('aria-activedescendant');

  drawing.reveal(node);
  node.card.ariaSelected = true;
  byId('nodes').setAttribute('aria-activedescendant', node.card.id);
  const ports = node.ports ?? [];
  const absent = ports.filter(isAbsent).map(port => element('span', 'name', port.name));
  listed = ports.filter(port => !isAbsent(port));
  [tally, breakButton] = [element('p', 'facts'), element('button', 'break')];
  byId('selection').replaceChildren(
    element('h3', '', element('span', '', node.label), breakButton), tally,
    element('div', 'ports', ...listed.map(portRow), absent.length && element('p', 'port absent', 'Not given:', ...absent)),
    element('p', 'facts', `${node.kind} at ${node.path}`));
  update();
}

function portRow({name, text, leftOut}) {
  const given = element('span', 'given',
    element('code', '', ...breakable(text)), leftOut && element('i', '', 'by default'), element('code', 'value'));
  const row = element('div', 'port', element('span', 'name', ...breakable(name)), given);
  row.tabIndex = 0; // focus shows all of a long value
  return row;
}

export function update(frame) {
  if (frame) linked = frame.linked ?? [];
  if (!selected?.counts) return;
  byId('selection').querySelectorAll('.value').forEach((value, i) => setText(value, valueOf(listed[i]) ?? ''));
  const [successes, failures, halts] = selected.counts.map(count);
  setText(tally, `${selected.status} · succeeded ${successes} · failed ${failures} · halted ${halts}`);
  setText(breakButton, selected.breakpoint ? 'Clear the breakpoint' : 'Break when it starts');
}

// move selects the node that pick finds from the selected one, if there is one.
export function move(pick) {
  select(selected ? pick(selected, drawing.shown.indexOf(selected)) ?? selected : drawing.nodes[0]);
}

// seek selects the next node that matches, going round.
export function seek(matches, after = selected?.id ?? -1) {
  const found = drawing.nodes.filter(matches);
  if (found.length) select(found.find(node => node.id > after) ?? found[0]);
  return found.length > 0;
}
