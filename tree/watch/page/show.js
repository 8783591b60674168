// Helpers for putting things on the page. Text from the tree only ever becomes a text node.

export const byId = id => document.getElementById(id);

export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children.filter(Boolean));
  return made;
}

// breakable lets a long name wrap after each of its words.
export const breakable = name => name.split(/(?<=[_/.])/).flatMap(word => [word, document.createElement('wbr')]);

// setText leaves equal text alone, so that it can be selected and copied.
export function setText(target, text) {
  if (target.textContent !== text) target.textContent = text;
}

// syncRows keeps one row for each item, and moves none that is in its place, so that
// focus, clicks and selections survive a frame.
export function syncRows(list, items, keyOf, create, update) {
  const rows = new Map([...list.children].map(row => [row.dataset.key, row]));
  const keys = items.map(item => String(keyOf(item))), wanted = new Set(keys);
  for (const [key, row] of rows) if (!wanted.has(key)) row.remove();
  let next = list.firstElementChild;
  items.forEach((item, i) => {
    const row = rows.get(keys[i]) ?? create(item);
    if (row === next) next = row.nextElementSibling;
    else list.insertBefore(row, next).dataset.key = keys[i];
    update(row, item);
  });
}

export function duration(seconds) {
  if (seconds < 0.001) return `${Math.round(seconds * 1e6)} µs`;
  if (seconds < 1) return `${(seconds * 1e3).toFixed(seconds < 0.01 ? 1 : 0)} ms`;
  return `${seconds.toFixed(1)} s`;
}

export function clock(seconds) {
  const pad = (value, digits, width) => value.toFixed(digits).padStart(width, '0');
  const minutes = Math.floor(seconds / 60), rest = pad(Math.floor(seconds % 60 * 10) / 10, 1, 4);
  return minutes < 60 ? `${minutes}:${rest}` : `${Math.floor(minutes / 60)}:${pad(minutes % 60, 0, 2)}:${rest.slice(0, 2)}`;
}

export const percent = probability => `${(probability * 100).toFixed(1)}%`;

export const count = number => number.toLocaleString('en');

// answerOf never passes a guess off as the decision.
export const answerOf = call => call.unsure ? `unsure: ${call.answer}` : call.answer;
