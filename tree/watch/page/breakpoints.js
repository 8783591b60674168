// Keeps each tree's breakpoints in the browser, for the next run of that tree.

// A browser that is set to store nothing throws, and its breakpoints last for one run.
function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

// A tree is the same if its nodes are, whatever their parameters.
const keyOf = shapes => JSON.stringify(shapes.map(({parent, kind, name}) => [parent, kind, name]));

export const recall = shapes => withStorage(storage => JSON.parse(storage.getItem(keyOf(shapes)))) ?? [];

export function keep(shapes, places) {
  const key = keyOf(shapes);
  withStorage(storage => places.length ? storage.setItem(key, JSON.stringify(places)) : storage.removeItem(key));
}
