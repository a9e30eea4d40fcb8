package trust

// Origin tells the server from others of its name. It is that of the entry which was allowed.
func (g Grant) Origin() string { return g.origin }
