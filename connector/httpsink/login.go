package httpsink

import (
	"context"
	"net/http"
	"time"

	"reseek/config"
	"reseek/config/awsauth"
	"reseek/config/oauth"
	"reseek/connector/sink"
)

// login is a credential that has to be fetched and renewed. Several clients may share one.
type login interface {
	// exchange sends m with the credential, and once more with a new one if the target refuses it.
	exchange(c *client, m message) (*response, sink.Outcome)
	fetchToken(ctx context.Context) error
	Close()
}

// newLogin returns nil if the settings have none.
func newLogin(settings *config.HTTP) login {
	switch access := &settings.Access; {
	case access.OAuth2.IsSet():
		source := oauth.NewSource(access.OAuth2)
		return tokenLogin[string]{source, func(token string, m message) (string, error) {
			m.request.Header.Set("Authorization", source.Authorization(token))
			return token, nil
		}}
	case access.SigV4.IsSet():
		return tokenLogin[awsauth.Credentials]{awsauth.ForTarget(settings), func(credentials awsauth.Credentials, m message) (string, error) {
			return credentials.SessionToken(), credentials.Sign(m.request, m.body, access.SigV4.Service, time.Now())
		}}
	}
	return nil
}

type tokenSource[T comparable] interface {
	Token(ctx context.Context) (T, error)
	Replace(ctx context.Context, refused T) (T, error)
	Resent(token T, cured bool)
	Close()
}

// tokenLogin is a login whose tokens are of type T.
type tokenLogin[T comparable] struct {
	tokenSource[T]
	// attach adds token to m's request, and returns the secret that the target will see.
	attach func(token T, m message) (secret string, err error)
}

func (r tokenLogin[T]) fetchToken(ctx context.Context) error {
	_, err := r.Token(ctx)
	return err
}

func (r tokenLogin[T]) exchange(c *client, m message) (*response, sink.Outcome) {
	ctx, cancel := context.WithDeadline(m.request.Context(), m.due)
	defer cancel()
	token, err := r.Token(ctx)
	if err != nil {
		return nil, unreachable(c.tokenScope, err.Error())
	}
	answer, outcome := r.exchangeWith(token, c, m)
	if answer == nil || !refusesToken(answer) {
		return answer, outcome
	}
	next, err := r.Replace(ctx, token)
	if next == token {
		return answer, outcome
	}
	answer.skipBody()
	if err != nil {
		return nil, unreachable(c.tokenScope, err.Error())
	}
	answer, outcome = r.exchangeWith(next, c, m)
	if answer != nil {
		r.Resent(next, !refusesToken(answer))
	}
	return answer, outcome
}

// exchangeWith sends a copy of the request with the token. After an early refusal, a transport may still be reading the
// header of the earlier try.
func (r tokenLogin[T]) exchangeWith(token T, c *client, m message) (*response, sink.Outcome) {
	m.request = m.request.Clone(m.request.Context())
	secret, err := r.attach(token, m)
	if err != nil { // the fault is in the settings, since what a record fills in is escaped
		return nil, unreachable(c.tokenScope, err.Error())
	}
	c.credentials.noteToken(secret)
	return c.exchange(m)
}

func refusesToken(r *response) bool {
	return r.status == http.StatusUnauthorized || r.status == http.StatusForbidden
}
