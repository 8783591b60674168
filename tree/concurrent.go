package tree

// Observe adds an observer to the place's tree, as [Tree.Observe] does. It is for a
// [Node.Setup] hook.
//
// A place's status does not tell whether it is of its parent's present run, and only the
// parent knows whether its children take turns or run side by side. So a node that must
// know what the controls below it have done, whoever wrote them, watches them.
func (p *Place) Observe(observer Observer) { p.tree.Observe(observer) }
