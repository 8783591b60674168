// Package sapwood is the contract between programs that need a decision, a
// reply or a voice, and the models that give them.
//
// It holds requests, results and interfaces of one method, and no code that
// runs a model. Package engine implements [Scorer], [Chooser], [TextScorer] and
// [Generator] on a local model, and package engine/openai on a remote one. Package
// engine/speech implements [Speaker], [Listener] and [Transcriber]. Package
// tree/agent makes behavior-tree leaves of them all, and a test can stand in for
// any of them with a few lines.
//
// # Lifetime and concurrency
//
// Every implementation is safe for concurrent use, stops when its context ends,
// and neither keeps nor changes the slices of a request. Whoever opened one closes
// it, and it then returns [ErrClosed].
//
// # Compatibility
//
// Later releases keep the names that the docs and examples show. They may add fields of
// any type to a struct, so name the fields in a literal, and do not rely on ==.
package sapwood
