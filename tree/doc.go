// Package tree is a behavior tree whose ticks never block.
//
// A [Node] describes a behavior, and a [Tree] runs one. Each tick starts at the
// root and ends with a [Status]. Slow work runs on other goroutines, through
// [Background] or a [Job], while its leaf reports Running. Nodes talk to each
// other, and to the rest of the program, through the typed keys of a
// [Blackboard].
//
// The standard nodes are BehaviorTree.CPP 4's, and behave as they do there. Their
// parameters are constants, keys or functions: see [Count].
//
// # Models
//
// A [Model] declares a kind of node with its ports, so that XML files can use it and
// package btxml can write it. Each standard node has one, beside its code.
//
// # Halting
//
// A running node is halted, exactly once, when its parent moves on without it,
// finishes or is itself halted. Halting cancels background work and does not
// wait for it.
//
// # Holding
//
// A tree that an [Observer] holds, or that is paused, ticks no guard, and its time
// stands still. So its running leaves are halted, but for those that are
// [Node.Passive]. Controls keep their places. The halted leaves start afresh on the
// first tick that reaches them without being held, after their guards.
//
// # Errors
//
// An error is not a Failure: no Fallback steps past it. It halts the tree, and
// comes back as an [Error] with the node's path. So does a panic in a node, a
// hook or background work. The next tick starts again from the root.
//
// # Lifetime and concurrency
//
// A tree has no Close. [Tree.Run] leaves nothing running; a program that calls
// [Tree.Tick] itself ends with [Tree.Halt] and [Tree.Wait].
//
// A Tree and its places belong to the goroutine that ticks it, but for the
// methods that say otherwise, such as [Tree.Pause]. A Blackboard is safe for any
// goroutine. A Node never changes, and can be used in any number of places and
// trees.
package tree
