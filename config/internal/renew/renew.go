// Package renew keeps a token ready: an OAuth2 access token, or a set of AWS credentials.
package renew

import (
	"context"
	"errors"
	"sync"
	"time"
)

const (
	// assumedLifetime applies to a token whose issuer gives no lifetime.
	assumedLifetime = 5 * time.Minute

	firstFailurePause, maxFailurePause = 250 * time.Millisecond, 10 * time.Second
	firstRefusalPause, maxRefusalPause = time.Second, time.Minute
	// forgetRefusals is how long without a refusal it takes for the pause to start from its shortest again.
	forgetRefusals = 5 * time.Minute
)

// Grant is what an issuer gives.
type Grant[T comparable] struct {
	Token    T
	Lifetime time.Duration // 0 if the issuer named none
}

// Failure is an error that is safe to log: it holds no secret, and no free text from the issuer.
type Failure struct {
	Issuer, Cause string
	RetryAfter    time.Duration
	wrapped       error // the context's error, if the caller gave up
}

func (f *Failure) Error() string { return f.Issuer + ": " + f.Cause }

// Unwrap gives the context's error, if the caller gave up.
func (f *Failure) Unwrap() error { return f.wrapped }

// Source shares one token among its callers. It asks the issuer only when it is used, and makes one request however many
// callers are waiting. It is safe for concurrent use.
type Source[T comparable] struct {
	issuer func() string
	fetch  func(context.Context) (Grant[T], error)
	life   context.Context // requests run under this context, so that one caller's cancellation does not fail the others
	stop   context.CancelFunc

	mu       sync.Mutex
	token    token[T]
	renewal  *renewal[T] // the renewal in flight, or nil
	failure  error       // the last renewal's error
	failures backoff     // holds off the next request after a failure
	refusals backoff     // holds off renewals while a peer refuses every token
}

type token[T comparable] struct {
	value   T
	renewAt time.Time // from then on, a renewal starts, and callers still get this token
	staleAt time.Time // from then on, callers wait for the renewal
	expires time.Time // from then on, the token is not used even if the renewal fails; zero if unknown
	// Whether resending a refused request with this token has ever worked, and ever failed.
	resendWorked, resendFailed bool
}

func newToken[T comparable](g Grant[T], asked time.Time) token[T] {
	t := token[T]{value: g.Token}
	lifetime := assumedLifetime
	if g.Lifetime > 0 {
		lifetime = g.Lifetime
		t.expires = asked.Add(lifetime)
	}
	t.renewAt = asked.Add(lifetime / 4 * 3)
	t.staleAt = asked.Add(lifetime - min(lifetime/10, 10*time.Second))
	return t
}

func (t token[T]) valid(now time.Time) bool {
	var none T
	return t.value != none && (t.expires.IsZero() || now.Before(t.expires))
}

type renewal[T comparable] struct {
	done  chan struct{}
	token T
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

// NewSource returns a source of the tokens that fetch gets. fetch must have a time limit of its own. issuer returns the
// name that errors give to the tokens' issuer.
func NewSource[T comparable](issuer func() string, fetch func(context.Context) (Grant[T], error)) *Source[T] {
	s := &Source[T]{issuer: issuer, fetch: fetch}
	s.life, s.stop = context.WithCancel(context.Background())
	return s
}

// Close ends a renewal that is in flight.
func (s *Source[T]) Close() { s.stop() }

// Token returns a token. It waits for the issuer only if it has no usable token.
func (s *Source[T]) Token(ctx context.Context) (T, error) {
	s.mu.Lock()
	now := time.Now()
	current, failure := s.token, s.failure
	var r *renewal[T]
	if !now.Before(current.renewAt) {
		r = s.renew(now)
	}
	s.mu.Unlock()

	switch {
	// After a renewal has failed, callers get the old token until it expires, instead of waiting for every further try.
	case now.Before(current.staleAt), failure != nil && current.valid(now):
		return current.value, nil
	case r == nil:
		return *new(T), failure
	}
	token, err := s.await(ctx, r)
	if err != nil && ctx.Err() == nil && current.valid(time.Now()) {
		return current.value, nil
	}
	return token, err
}

// Refused records that a peer refused token, so that the next call of Token waits for a new one. It does nothing if
// token has already been replaced. If refusals keep coming, renewals are spaced by a pause that doubles from a second to
// a minute.
func (s *Source[T]) Refused(token T) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.refused(token, time.Now())
}

func (s *Source[T]) refused(token T, now time.Time) {
	t := &s.token
	if token != t.value || !now.Before(t.staleAt) {
		return
	}
	if t.resendWorked && !t.resendFailed || now.Sub(s.refusals.until) > forgetRefusals {
		s.refusals = backoff{}
	}
	if !now.Before(s.refusals.until) {
		s.refusals.extend(now, firstRefusalPause, maxRefusalPause)
		t.renewAt, t.staleAt = now, now
	}
}

// Replace calls Refused and then Token, for a caller that wants to resend a request. While renewals are paused it
// returns the refused token. It returns an error if the issuer fails.
func (s *Source[T]) Replace(ctx context.Context, refused T) (T, error) {
	s.mu.Lock()
	now := time.Now()
	s.refused(refused, now)
	if refused != s.token.value || now.Before(s.token.renewAt) {
		s.mu.Unlock()
		return s.Token(ctx)
	}
	r := s.renew(now)
	failure := s.failure
	s.mu.Unlock()
	if r == nil {
		return *new(T), failure
	}
	return s.await(ctx, r)
}

// Resent records whether a request that was resent with a new token was accepted. As long as new tokens are accepted,
// the old ones really did expire early, so renewals are not paused.
func (s *Source[T]) Resent(token T, accepted bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if t := &s.token; token == t.value {
		t.resendWorked = t.resendWorked || accepted
		t.resendFailed = t.resendFailed || !accepted
	}
}

// renew returns the renewal in flight, or starts one. It returns nil in the pause after a failure.
func (s *Source[T]) renew(now time.Time) *renewal[T] {
	if s.renewal == nil && !now.Before(s.failures.until) {
		s.renewal = &renewal[T]{done: make(chan struct{})}
		go s.run(s.renewal, now)
	}
	return s.renewal
}

func (s *Source[T]) run(r *renewal[T], asked time.Time) {
	defer close(r.done)
	g, err := s.fetch(s.life)
	s.mu.Lock()
	defer s.mu.Unlock()
	r.token, r.err = g.Token, err
	s.renewal = nil
	s.failure = err
	if err == nil {
		s.token = newToken(g, asked)
		s.failures = backoff{}
		return
	}
	now := time.Now()
	s.failures.extend(now, firstFailurePause, maxFailurePause)
	if f, ok := errors.AsType[*Failure](err); ok && f.RetryAfter > s.failures.pause {
		s.failures.until = now.Add(f.RetryAfter)
	}
}

func (s *Source[T]) await(ctx context.Context, r *renewal[T]) (T, error) {
	select {
	case <-r.done:
		return r.token, r.err
	case <-ctx.Done():
		return *new(T), &Failure{Issuer: s.issuer(), Cause: "gave up waiting for a token", wrapped: ctx.Err()}
	}
}
