package link

import (
	"context"
	"errors"
	"net"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	oauthbearer "github.com/twmb/franz-go/pkg/sasl/oauth"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"reseek/config"
	"reseek/config/awsauth"
	"reseek/config/oauth"
)

// login returns the options that make a client log in.
func login(settings config.Connection) []kgo.Opt {
	s := settings.SASL
	scramAuth := func(context.Context) (scram.Auth, error) {
		return scram.Auth{User: s.Username.Reveal(), Pass: s.Password.Reveal()}, nil
	}
	switch s.Mechanism {
	case config.SASLPlain:
		return []kgo.Opt{kgo.SASL(plain.Plain(func(context.Context) (plain.Auth, error) {
			return plain.Auth{User: s.Username.Reveal(), Pass: s.Password.Reveal()}, nil
		}))}
	case config.SASLScram256:
		return []kgo.Opt{kgo.SASL(scram.Sha256(scramAuth))}
	case config.SASLScram512:
		return []kgo.Opt{kgo.SASL(scram.Sha512(scramAuth))}
	case config.SASLOAuthBearer:
		b := &bearer{settings: s}
		if s.OAuth2.IsSet() {
			b.source = oauth.NewSource(s.OAuth2)
		}
		return []kgo.Opt{kgo.SASL(oauthbearer.Oauth(b.auth)), kgo.WithHooks(b)}
	case config.SASLAWSIAM:
		i := &iam{source: awsauth.ForBrokers(settings)}
		return []kgo.Opt{kgo.SASL(i), kgo.WithHooks(i)}
	}
	return nil
}

// tokenTimeout is shorter than a request's, so that a slow token server is named as the cause.
const tokenTimeout = 5 * time.Second

// bearer gives the tokens for OAUTHBEARER.
type bearer struct {
	settings config.SASL
	source   *oauth.Source          // nil if the token is a setting
	last     atomic.Pointer[string] // the token that source last gave
}

func (b *bearer) auth(ctx context.Context) (oauthbearer.Auth, error) {
	auth := oauthbearer.Auth{Token: b.settings.Token.Reveal(), Extensions: map[string]string{}}
	for name, value := range b.settings.Extensions {
		auth.Extensions[name] = value.Reveal()
	}
	if b.source == nil {
		return auth, nil
	}
	ctx, cancel := context.WithTimeout(ctx, tokenTimeout)
	defer cancel()
	token, err := b.source.Token(ctx)
	if err != nil {
		return auth, &Error{Problem: "needs a token, and there is none (" + err.Error() + ")",
			Remedy: "correct kafka.sasl.oauth2, or see that the token server runs"}
	}
	b.last.Store(&token)
	auth.Token = token
	return auth, nil
}

// OnBrokerConnect tells the source when a broker refuses its token, so that it gets a new one. A refused re-authentication
// closes its connection, so that refusal arrives here with the next connection.
func (b *bearer) OnBrokerConnect(_ kgo.BrokerMetadata, _ time.Duration, _ net.Conn, err error) {
	if token := b.last.Load(); token != nil && errors.Is(err, kerr.SaslAuthenticationFailed) {
		b.source.Refused(*token)
	}
}
