// Package oauth gets OAuth2 access tokens with the client credentials grant, and keeps one ready. It is for reseek's own use.
package oauth

import (
	"context"
	"sync/atomic"

	"reseek/config"
	"reseek/config/internal/renew"
)

// Source shares one token among its callers. It asks the token server only when it is used, and makes one request
// however many callers are waiting. It is safe for concurrent use.
//
// Its errors name the token server, and hold no secret and nothing that the server wrote.
type Source struct {
	server    server
	tokens    *renew.Source[string]
	tokenType atomic.Pointer[string] // of the last grant
}

// NewSource returns a source of tokens. It makes no connection yet.
func NewSource(settings config.OAuth2) *Source {
	s := &Source{server: server{settings, settings.TLS.Source()}}
	s.tokenType.Store(new(bearer))
	s.tokens = renew.NewSource(s.server.name, s.fetch)
	return s
}

func (s *Source) fetch(ctx context.Context) (renew.Grant[string], error) {
	g, err := s.server.fetch(ctx)
	if err == nil {
		s.tokenType.Store(&g.tokenType)
	}
	return renew.Grant[string]{Token: g.token, Lifetime: g.lifetime}, err
}

// Close ends a renewal that is in flight, which otherwise ends within ten seconds.
func (s *Source) Close() { s.tokens.Close() }

// Token returns an access token. It waits for the token server only if it has no usable token.
func (s *Source) Token(ctx context.Context) (string, error) { return s.tokens.Token(ctx) }

// Authorization returns the value of the header that carries one of the source's tokens.
func (s *Source) Authorization(token string) string { return *s.tokenType.Load() + " " + token }

// Refused records that a peer refused token, so that the next call of Token waits for a new one. It does nothing if
// token has already been replaced. If refusals keep coming, renewals are spaced by a pause that doubles from a second to
// a minute.
func (s *Source) Refused(token string) { s.tokens.Refused(token) }

// Replace calls Refused and then Token, for a caller that wants to resend a request. While renewals are paused it
// returns the refused token. It returns an error if the token server fails.
func (s *Source) Replace(ctx context.Context, refused string) (string, error) {
	return s.tokens.Replace(ctx, refused)
}

// Resent records whether a request that was resent with a new token was accepted. As long as new tokens are accepted,
// the old ones really did expire early, so renewals are not paused.
func (s *Source) Resent(token string, cured bool) { s.tokens.Resent(token, cured) }
