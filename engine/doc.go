// Package engine runs a language model on this machine, to score, choose and
// generate.
//
// [Open] a model once, share it among any number of goroutines, and Close it
// when done. Calls that arrive together run in the same pass, what their prompts
// have in common is computed once and stays cached, and a Score or a Choose
// overtakes a generation, also one on another model.
//
// What a request with Keep computes stays on disk, so that the next start is fast.
//
// On one CPU, the same request always gives the same bits: alone or among others,
// cached or not, on any number of threads.
package engine
