// Package decide is the one implementation of [sapwood.Decider], over any model that can choose.
//
// A question is first put in a canonical form (form.go), so that the order of its options
// and examples cannot matter. An input then goes through up to three steps:
//
//  1. An input that is one of the examples has that example's answer.
//  2. A sentence encoder compares it with the examples (metric.go, encoder.go), and answers if the case is
//     clear, and not of a kind that an encoder gets wrong (stance.go).
//  3. The language model reads it (prompt.go). Its answer, less its bias, is weighed together
//     with the encoder's (weigh.go).
//
// Step 3 of all a request's questions shares the model's passes. The weights in this package were
// fitted with the default model and encoder; docs/decide.md says on what.
package decide
