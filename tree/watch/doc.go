// Package watch shows what a tree and its models do: on a live web page with a
// debugger, in a log, in a Chrome trace, and in a recording that a [Replay] plays
// back without the model.
//
// Make a [Watcher], wrap each model in it, build the tree from the wrapped models,
// and attach the tree. Close the watcher after the tree has stopped.
//
// A tick never waits for a watcher, except where someone holds it from the page,
// which halts the running actions first: see [tree.Node.Passive]. A tick takes no lock
// that a browser, a log or a trace can keep, and allocates nothing. A watcher's memory
// does not grow with the length of the run.
package watch
