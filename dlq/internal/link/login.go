package link

import (
	"context"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl/oauth"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"reseek/config"
)

// login returns the options that make a client log in.
func login(s config.SASL) []kgo.Opt {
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
		return bearerLogin(s)
	}
	return nil
}

func bearerLogin(s config.SASL) []kgo.Opt {
	extensions := map[string]string{}
	for name, value := range s.Extensions {
		extensions[name] = value.Reveal()
	}
	return []kgo.Opt{kgo.SASL(oauth.Oauth(func(context.Context) (oauth.Auth, error) {
		return oauth.Auth{Token: s.Token.Reveal(), Extensions: extensions}, nil
	}))}
}
