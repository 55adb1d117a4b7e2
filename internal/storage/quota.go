package storage

import (
	"context"
	"sync"
	"time"
)

// Quota is what a [Service] allows in a minute. Zero is no limit. A client's requests to one URL with equal quotas share it.
type Quota struct {
	Name            string
	Requests, Units float64
}

// catchUp is how far requests may bunch together after a late start, so that late timers do not lower the rate.
const catchUp = 50 * time.Millisecond

// pacer spreads requests evenly, because services enforce a quota over spans much shorter than its minute.
type pacer struct {
	Quota
	turn chan struct{} // held by the request that is next, so that they go in the order in which they came

	mu                    sync.Mutex
	requests, units, held time.Time // when each of these lets the next request go
}

func (w *web) pacerOf(s Service) *pacer {
	type key struct {
		url string
		Quota
	}
	p, _ := w.pacers.LoadOrStore(key{s.URL, s.Quota}, &pacer{Quota: s.Quota, turn: make(chan struct{}, 1)})
	return p.(*pacer)
}

// wait returns when a request may go, and counts it.
func (p *pacer) wait(ctx context.Context, units int) error {
	select {
	case p.turn <- struct{}{}:
		defer func() { <-p.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	for left := p.take(units); left > 0; left = p.take(units) {
		select {
		case <-time.After(left):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// take counts a request, or else returns how long it must wait.
func (p *pacer) take(units int) time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	left := max(time.Until(p.requests), time.Until(p.units), time.Until(p.held))
	if left <= 0 {
		spend(&p.requests, 1, p.Requests)
		spend(&p.units, units, p.Units)
	}
	return left
}

func (p *pacer) charge(units int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	spend(&p.units, units, p.Units)
}

func (p *pacer) hold(wait time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if wait > time.Until(p.held) {
		p.held = time.Now().Add(wait)
	}
}

func spend(next *time.Time, amount int, perMinute float64) {
	if perMinute == 0 || amount <= 0 {
		return
	}
	if time.Since(*next) > catchUp {
		*next = time.Now()
	}
	*next = next.Add(time.Duration(float64(amount) / perMinute * float64(time.Minute)))
}
