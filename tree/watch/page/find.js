// Finds nodes by their names, kinds and ports, and marks the ports and the entries that match.

import * as selection from './selection.js';
import {byId} from './show.js';

const find = byId('find');
let sought = '';

const matches = (...texts) => sought !== '' && texts.some(text => text?.toLowerCase().includes(sought));
const portMatches = port => matches(port.name, port.text, selection.valueOf(port));
const nodeMatches = node => matches(node.name, node.kind) || (node.ports ?? []).some(portMatches);

// update marks the rows, whose values change, and returns those that match.
export function update() {
  for (const row of document.querySelectorAll('.entry, .port')) {
    const texts = [...row.querySelectorAll('.name, code')].map(part => part.textContent);
    row.classList.toggle('found', matches(...texts));
  }
  return [...document.querySelectorAll('.found')];
}

// Finding waits for a pause in the typing, or it would unfold a match for every letter.
let pending;
function findFrom(after) {
  clearTimeout(pending);
  pending = null;
  sought = find.value.trim().toLowerCase();
  const hasNode = selection.seek(nodeMatches, after);
  const rows = update();
  for (const kind of ['.port', '.entry']) rows.find(row => row.matches(kind))?.scrollIntoView({block: 'nearest'});
  find.ariaInvalid = sought !== '' && !hasNode && rows.length === 0;
}

find.oninput = () => {
  clearTimeout(pending);
  pending = setTimeout(findFrom, 400, -1);
};
find.onkeydown = event => {
  if (event.key === 'Enter') findFrom(pending ? -1 : selection.selected?.id);
  if (event.key === 'Escape') byId('nodes').focus({preventScroll: true});
};
