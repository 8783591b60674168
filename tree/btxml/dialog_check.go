package btxml

import "slices"

// checkDialogue finds the dialogue nodes of a tree that are below no Conversation, and any
// second Conversation.
func (b *builder) checkDialogue(main *tag) {
	dialogueNodes := Agent{}.dialogModels()
	conversations := 0

	var visit func(t *tag, inConversation bool)
	visit = func(t *tag, inConversation bool) {
		if b.mistakes.full() {
			return
		}
		model := b.models[t.id()]
		isDialogue := model.origin == fromSapwood && slices.ContainsFunc(dialogueNodes, func(m Model) bool { return m.ID == model.ID })
		switch {
		case t.name == subTree && b.document.subTreeOf(t) != nil:
			visit(b.document.subTreeOf(t), inConversation)
		case isDialogue && model.ID == "Conversation":
			inConversation = true
			conversations++
			if conversations > 1 {
				b.mistakes.add(t.errorf("a tree can have only one Conversation; put one around both parts"))
			}
		case isDialogue && !inConversation:
			b.mistakes.add(t.errorf("%s must be below a Conversation", model.ID))
			return
		}
		for _, child := range t.children {
			visit(child, inConversation)
		}
	}
	visit(main, false)
}
