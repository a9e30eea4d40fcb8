package link

import (
	"sync"
	"time"
)

// pause is a wait that a server has asked for. Its zero value is no wait.
type pause struct {
	mu sync.Mutex
	// refusal is the response that asked for it.
	refusal HTTPError
}

// extend keeps the later of two waits.
func (p *pause) extend(refusal HTTPError) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if refusal.RetryAt.After(p.refusal.RetryAt) {
		p.refusal = refusal
	}
}

func (p *pause) cause() HTTPError {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.refusal
}

func (p *pause) remaining() time.Duration { return max(time.Until(p.cause().RetryAt), 0) }

func (p *pause) clear() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.refusal = HTTPError{}
}
