package config

import (
	"fmt"
	"slices"

	"reseek/config/internal/parse"
)

// SASL is a login to Kafka.
type SASL struct {
	Mechanism          Mechanism // empty for none
	Username, Password Secret
	Token              Secret
	Extensions         map[string]Secret
	OAuth2             OAuth2 // takes the place of Token if it is set
	AWS                AWS    // for SASLAWSIAM
}

// Mechanism is a way to log in.
type Mechanism string

// The values of sasl.mechanism.
const (
	SASLPlain       Mechanism = "PLAIN"
	SASLScram256    Mechanism = "SCRAM-SHA-256"
	SASLScram512    Mechanism = "SCRAM-SHA-512"
	SASLOAuthBearer Mechanism = "OAUTHBEARER"
	SASLAWSIAM      Mechanism = "AWS_MSK_IAM"
)

func (s *SASL) settings() []setting {
	return slices.Concat([]setting{
		scalar("mechanism", "", &s.Mechanism, parse.OneOf(SASLPlain, SASLScram256, SASLScram512, SASLOAuthBearer, SASLAWSIAM)).
			means("`PLAIN`, `SCRAM-SHA-256`, `SCRAM-SHA-512`, `OAUTHBEARER` or [`AWS_MSK_IAM`](aws.md#amazon-msk)."),
		secret("username", "", &s.Username, parse.SASLText).means("User, for `PLAIN` and SCRAM."),
		secret("password", "", &s.Password, parse.SASLText).means("Password, for `PLAIN` and SCRAM."),
		secret("token", "", &s.Token, parse.SASLToken).means("Token for `OAUTHBEARER`, if `oauth2` does not fetch one."),
		// A list and not a map, since a variable's name could not keep the case of logicalCluster.
		{key: "extensions", shape: listShape, secret: true, meaning: "List of `name=value` extensions to send with an `OAUTHBEARER` token.",
			store: func(_, text string) error {
				name, value, err := parse.SASLExtension(text)
				if err == nil {
					put(&s.Extensions, name, NewSecret(value))
				}
				return err
			}},
	}, under("oauth2", s.OAuth2.settings()...), under("aws", s.AWS.settings()...))
}

// checkSASL checks that the sasl section at path has what its mechanism needs, and no more.
func (l *loader) checkSASL(s *SASL, path []string) {
	has := func(key string) bool {
		_, ok := l.firstGiven(path, key)
		return ok || l.isRefused(extend(path, key)) || l.isRefused(extend(path, key+"_file"))
	}
	refuse := func(why string, keys ...string) {
		for _, key := range keys {
			if at, ok := l.firstGiven(path, key); ok {
				l.problems.add(at, "%s", why)
			}
		}
	}
	mechanism := l.origin(extend(path, "mechanism"))
	const unused = "has no effect with mechanism %s; remove it, or choose another mechanism"
	switch s.Mechanism {
	case "":
		if !has("mechanism") {
			refuse("has no effect without a mechanism; set "+shownPath(extend(path, "mechanism")),
				"username", "password", "token", "extensions", "oauth2", "aws")
		}
	case SASLOAuthBearer:
		refuse(fmt.Sprintf(unused, s.Mechanism), "username", "password", "aws")
		l.checkOAuth2(&s.OAuth2, extend(path, "oauth2"))
		if has("oauth2") {
			refuse("is set as well as oauth2, which fetches tokens; remove one of them", "token")
		} else if !has("token") {
			l.reportMissingSecret(path, mechanism, "OAUTHBEARER needs a token; set oauth2, token or token_file beside it")
		}
	case SASLAWSIAM:
		refuse(fmt.Sprintf(unused, s.Mechanism), "username", "password", "token", "extensions", "oauth2")
		l.checkAWS(extend(path, "aws"))
	default:
		refuse(fmt.Sprintf(unused, s.Mechanism), "token", "extensions", "oauth2", "aws")
		for _, key := range []string{"username", "password"} {
			if !has(key) {
				l.reportMissingSecret(path, mechanism, "%s needs a %s; set %[2]s or %[2]s_file beside it", s.Mechanism, key)
			}
		}
	}
}
