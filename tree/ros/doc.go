// Package ros binds a tree's nodes and blackboard entries to ROS 2, through rosbridge. It has been
// tested against a mock, package rostest, and has not met a real ROS 2.
//
// Make a [Client] with [New], and give [Client.Build] to a btxml.Registry or a [tree.Model] for each of
// its nodes. Call [Client.Connect] before the first tick, and [Client.Close] after the last.
//
// Halting a node cancels its goal, without blocking the tick, and the action gets no new goal until that one
// has ended. A lost connection is an error of the running nodes, and loses the subscribed entries. The
// client then connects again, subscribes again, and cancels the goals that it had left running.
package ros
