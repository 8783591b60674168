// Package btxml loads, checks, draws and writes behavior trees in format 4 of
// BehaviorTree.CPP's XML, as Groot2 saves it. It reads format 3 too.
//
// A [Document] is a file with all that it includes. A [Registry] knows the kinds of
// node, and builds a document into a [tree.Node]. Each kind is a [tree.Model], declared
// beside its code. Add your own to the registry, and those that use language models
// and speech through an [Agent]. [Write] and [Draw] go the other way, from a tree that
// was built in Go.
//
// Nothing here needs closing. A document never changes, and any goroutine may use
// it, or a registry to which nothing more is being added.
//
// Each mistake is an [Error] with its file and line. A document may have 8 MiB in
// 1,000 files and, with its subtrees expanded, 100,000 nodes in 256 levels.
package btxml
