package tokenizer

// A merger applies a vocabulary's merges to one word at a time: always the best
// ranked, and of equals the leftmost. A word of n letters takes n log n steps.
// With the merges l+o, c+k and lo+ck, "lock" is l o c k, lo c k, lo ck, and lock.
// Its fields are scratch space.
type merger struct {
	ids            []int32  // by the position of a token's first letter; none elsewhere
	previous, next []int32  // the neighbouring tokens' positions
	queue          []uint64 // a min-heap of pair(rank, position), some of them stale
}

func (m *merger) appendTokens(ids []int32, v *vocabulary, word string) []int32 {
	if id, found := v.whole[word]; found && word != "" {
		return append(ids, id)
	}
	m.ids = v.appendLetters(m.ids[:0], word)
	m.previous = m.previous[:0]
	m.next = m.next[:0]
	end := int32(len(m.ids))
	for at := range end {
		m.previous = append(m.previous, at-1)
		m.next = append(m.next, at+1)
		m.offer(v, at)
	}

	for len(m.queue) > 0 {
		best := m.pop()
		rank, at := int32(best>>32), int32(best)
		merge, found := m.mergeAt(v, at)
		if !found || merge.rank != rank {
			continue
		}
		right := m.next[at]
		m.ids[at] = merge.id
		m.ids[right] = none
		m.next[at] = m.next[right]
		if m.next[at] < end {
			m.previous[m.next[at]] = at
		}
		m.offer(v, m.previous[at])
		m.offer(v, at)
	}

	for at := int32(0); at < end; at = m.next[at] {
		ids = append(ids, m.ids[at])
	}
	return ids
}

// mergeAt returns the merge of the token at a position with the next one.
func (m *merger) mergeAt(v *vocabulary, at int32) (merge, bool) {
	if at < 0 || m.ids[at] == none || int(m.next[at]) == len(m.ids) {
		return merge{}, false
	}
	merge, found := v.merges[pair(m.ids[at], m.ids[m.next[at]])]
	return merge, found
}

// offer queues the merge at a position, if there is one. container/heap would
// allocate for each.
func (m *merger) offer(v *vocabulary, at int32) {
	merge, found := m.mergeAt(v, at)
	if !found {
		return
	}
	queue := append(m.queue, pair(merge.rank, at))
	for child := len(queue) - 1; child > 0 && queue[child] < queue[(child-1)/2]; child = (child - 1) / 2 {
		queue[child], queue[(child-1)/2] = queue[(child-1)/2], queue[child]
	}
	m.queue = queue
}

func (m *merger) pop() uint64 {
	best, last := m.queue[0], len(m.queue)-1
	m.queue[0] = m.queue[last]
	queue := m.queue[:last]
	for parent, child := 0, 1; child < last; parent, child = child, 2*child+1 {
		if child+1 < last && queue[child+1] < queue[child] {
			child++
		}
		if queue[parent] <= queue[child] {
			break
		}
		queue[parent], queue[child] = queue[child], queue[parent]
	}
	m.queue = queue
	return best
}
