// Shows the blackboard, and that of each subtree below it.

import {fetchPicture} from './pictures.js';
import {breakable, byId, count, element, setText, syncRows} from './show.js';

export function update({entries, unshown, ended}) {
  setText(byId('unshown'), unshown ? `and ${count(unshown)} entries more` : '');
  const items = (entries ?? []).flatMap((entry, i) => entry.scope !== (entries[i - 1]?.scope ?? '') ? [{scope: entry.scope}, entry] : [entry]);
  const keyOf = item => JSON.stringify([item.scope, item.name, item.type]);
  syncRows(byId('entries'), items, keyOf, create, (row, item) => fill(row, item, ended));
}

function create({scope, name, type, description}) {
  if (name === undefined) return Object.assign(element('h3', '', `in ${scope}`), {title: scope});
  const row = element('div', 'entry',
    element('span', 'name', ...breakable(name)), element('code'), element('span', 'number'), element('figure'));
  row.title = [name, type, description].filter(Boolean).join('\n');
  row.tabIndex = 0; // focus shows all of a long value
  return row;
}

function fill(row, entry, ended) {
  if (entry.name === undefined) return;
  const [, shown, counter, figure] = row.children;
  setText(shown, entry.writes ? entry.value : 'unset');
  setText(counter, entry.writes ? `×${count(entry.writes)}` : '');
  figure.hidden = !entry.image || ended && figure.image !== entry.image;
  if (entry.image && !ended) refreshPicture(figure, entry);
}

const picturePeriod = 1000; // ms

async function refreshPicture(figure, {scope, name, image}) {
  if (figure.busy || figure.image === image || document.hidden) return;
  figure.busy = true;
  figure.image = image;
  figure.replaceChildren(await fetchPicture(`entry-image?${new URLSearchParams({scope, name})}`));
  setTimeout(() => figure.busy = false, picturePeriod);
}
