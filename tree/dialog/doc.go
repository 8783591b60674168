// Package dialog builds conversations out of tree nodes.
//
// A [Conversation] connects the nodes below it to one person, over a [Channel].
// [Question] waits for a message and picks a route, such as [On], by its intent and
// its entities. [Tell] says a template and [Reply] a model's own words, perhaps after
// calling tools. [Value] and [Improvise] have a model fill in a value or a plan.
// [InputRail] and [OutputRail] check what is said. Models score or write under a
// schema, so their answers never need parsing.
//
// In speech, a question reads the message at the person's first pause, and prepares the
// words that its route will begin with. The route itself starts only when the turn has
// ended. Words that are spoken over the agent stop it, and only what was played is kept.
//
// A [History] remembers what was said, a [Classifier] finds intents without a tree, and a
// [Script] tests one. Package sqlite saves conversations, and webchat puts them on a page.
//
// # Fields
//
// Expressions and templates name a value by its scope:
//
//	context.age    set by the nearest route above that has it
//	global.name    for the whole conversation
//	message.text   the last message, with message.intent and its entities
//	local.count    this node's own
//	volatile.pose  the blackboard's entry, which is never stored
//	tree.city      one of [Options.Properties], read-only
//
// Expressions are those of github.com/expr-lang/expr. A template has {{ expression }}
// and {% if expression %} ... {% else %} ... {% end %}. A value is never read as
// either, so what a person says stays text.
//
// # Mistakes
//
// A node that is wrongly made, such as one with a broken template, is an error of
// the tree when its conversation starts. In XML, it is one of the file, at its line.
package dialog
