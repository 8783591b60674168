package cache

// Tokens returns every token that is cached, in no order.
func (c *Cache) Tokens() (tokens []int32) {
	for i := range c.pages {
		p := &c.pages[i]
		tokens = append(tokens, p.tokens[:p.used]...)
	}
	return tokens
}
