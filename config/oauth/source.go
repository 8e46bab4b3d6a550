// Package oauth gets OAuth2 access tokens with the client credentials grant, and keeps one ready.
package oauth

import (
	"context"
	"errors"
	"sync"
	"time"

	"reseek/config"
)

const (
	// assumedLifetime is that of a token whose server names none.
	assumedLifetime = 5 * time.Minute

	firstFailurePause, maxFailurePause = 250 * time.Millisecond, 10 * time.Second
	firstRefusalPause, maxRefusalPause = time.Second, time.Minute
	// forgetRefusals is how long after the last one a refusal counts as the first again.
	forgetRefusals = 5 * time.Minute
)

// Source shares one token among its callers, and makes one request for the next however many wait.
// It asks only when it is used. It is safe for concurrent use.
//
// Its errors name the token server, and hold no secret and nothing that the server wrote.
type Source struct {
	server server
	fetch  func(context.Context) (grant, error)
	life   context.Context // of requests, so that no caller's cancellation fails the others
	stop   context.CancelFunc

	mu       sync.Mutex
	token    token
	renewal  *renewal // in flight
	failure  error    // of the last renewal
	failures backoff  // holds off the next request after a failure
	refusals backoff  // holds off renewals for a peer that no token satisfies
}

type token struct {
	value   string
	renewAt time.Time // from now on, a renewal runs while callers go on
	staleAt time.Time // from now on, callers wait for it
	expires time.Time // from now on, it is no use even if the renewal fails; zero if unknown
	// Whether resending a refused request with this token has ever worked, and ever failed.
	cured, futile bool
}

func newToken(g grant, asked time.Time) token {
	t, lifetime := token{value: g.token}, assumedLifetime
	if g.lifetime > 0 {
		t.expires, lifetime = asked.Add(g.lifetime), g.lifetime
	}
	t.renewAt, t.staleAt = asked.Add(lifetime/4*3), asked.Add(lifetime-min(lifetime/10, 10*time.Second))
	return t
}

func (t token) valid(now time.Time) bool {
	return t.value != "" && (t.expires.IsZero() || now.Before(t.expires))
}

type renewal struct {
	done  chan struct{}
	token string
	err   error
}

// backoff is a pause that doubles.
type backoff struct {
	pause time.Duration
	until time.Time
}

func (b *backoff) extend(now time.Time, first, most time.Duration) {
	b.pause = min(max(2*b.pause, first), most)
	b.until = now.Add(b.pause)
}

// NewSource returns a source of tokens. It makes no connection yet.
func NewSource(settings config.OAuth2) *Source {
	s := &Source{server: server{settings, settings.TLS.Source()}}
	s.fetch = s.server.fetch
	s.life, s.stop = context.WithCancel(context.Background())
	return s
}

// Close ends a renewal that is in flight, which otherwise ends within ten seconds.
func (s *Source) Close() { s.stop() }

// Token returns an access token. It waits only if there is none that it can trust.
func (s *Source) Token(ctx context.Context) (string, error) {
	s.mu.Lock()
	now := time.Now()
	held, failure := s.token, s.failure
	var r *renewal
	if !now.Before(held.renewAt) {
		r = s.renew(now)
	}
	s.mu.Unlock()

	switch {
	// Once a renewal has failed, waiting for each of the next would stall callers that the old token may serve.
	case now.Before(held.staleAt), failure != nil && held.valid(now):
		return held.value, nil
	case r == nil:
		return "", failure
	}
	token, err := s.await(ctx, r)
	if err != nil && ctx.Err() == nil && held.valid(time.Now()) {
		return held.value, nil
	}
	return token, err
}

// Refused says that a peer refused token, so that the next call of Token waits for a new one. It does nothing
// if token has been replaced. Repeated refusals are heeded after a pause that doubles from a second to a minute.
func (s *Source) Refused(token string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.refused(token, time.Now())
}

func (s *Source) refused(token string, now time.Time) {
	t := &s.token
	if token != t.value || !now.Before(t.staleAt) {
		return
	}
	if t.cured && !t.futile || now.Sub(s.refusals.until) > forgetRefusals {
		s.refusals = backoff{}
	}
	if !now.Before(s.refusals.until) {
		s.refusals.extend(now, firstRefusalPause, maxRefusalPause)
		t.renewAt, t.staleAt = now, now
	}
}

// Replace is Refused and then Token, for a caller that means to resend. It returns the refused token
// if no other is to be had for now, and an error if that is the token server's fault.
func (s *Source) Replace(ctx context.Context, refused string) (string, error) {
	s.mu.Lock()
	now := time.Now()
	s.refused(refused, now)
	if refused != s.token.value || now.Before(s.token.renewAt) {
		s.mu.Unlock()
		return s.Token(ctx)
	}
	r, failure := s.renew(now), s.failure
	s.mu.Unlock()
	if r == nil {
		return "", failure
	}
	return s.await(ctx, r)
}

// Resent says whether a request that was resent with token got past the refusal. While
// renewals cure refusals, the tokens really do expire early, and none has to wait out a pause.
func (s *Source) Resent(token string, cured bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if t := &s.token; token == t.value {
		t.cured, t.futile = t.cured || cured, t.futile || !cured
	}
}

// renew returns the renewal in flight, or starts one. It returns nil in the pause after a failure.
func (s *Source) renew(now time.Time) *renewal {
	if s.renewal == nil && !now.Before(s.failures.until) {
		s.renewal = &renewal{done: make(chan struct{})}
		go s.run(s.renewal, now)
	}
	return s.renewal
}

func (s *Source) run(r *renewal, asked time.Time) {
	defer close(r.done)
	g, err := s.fetch(s.life)
	s.mu.Lock()
	defer s.mu.Unlock()
	r.token, r.err = g.token, err
	s.renewal, s.failure = nil, err
	if err == nil {
		s.token, s.failures = newToken(g, asked), backoff{}
		return
	}
	now := time.Now()
	s.failures.extend(now, firstFailurePause, maxFailurePause)
	if f, ok := errors.AsType[*failure](err); ok && f.retryAfter > s.failures.pause {
		s.failures.until = now.Add(f.retryAfter)
	}
}

func (s *Source) await(ctx context.Context, r *renewal) (string, error) {
	select {
	case <-r.done:
		return r.token, r.err
	case <-ctx.Done():
		return "", &failure{host: s.server.host(), cause: "gave up waiting for a token", wrapped: ctx.Err()}
	}
}
