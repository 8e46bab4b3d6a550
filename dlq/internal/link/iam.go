package link

import (
	"context"
	"errors"
	"net"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl"

	"reseek/config"
	"reseek/config/awsauth"
)

// iam is the mechanism AWS_MSK_IAM. It is also its own session, which has no state.
type iam struct {
	source awsauth.Source
	last   atomic.Pointer[awsauth.Credentials] // the credentials that source last gave
}

// Name implements [sasl.Mechanism].
func (*iam) Name() string { return string(config.SASLAWSIAM) }

// Authenticate implements [sasl.Mechanism].
func (i *iam) Authenticate(ctx context.Context, address string) (sasl.Session, []byte, error) {
	ctx, cancel := context.WithTimeout(ctx, tokenTimeout)
	defer cancel()
	credentials, err := i.source.Token(ctx)
	if err != nil {
		return nil, nil, &Error{Problem: "needs an IAM login, and there is none (" + err.Error() + ")",
			Remedy: "correct kafka.sasl.aws, or the AWS credentials that reseek runs with"}
	}
	i.last.Store(&credentials)
	host, _, _ := net.SplitHostPort(address)
	message, err := credentials.MSKLogin(ctx, host, time.Now())
	return i, message, err
}

// Challenge ends the login. A refusal comes as an error code, and never gets here.
func (*iam) Challenge([]byte) (done bool, reply []byte, err error) { return true, nil, nil }

// OnBrokerConnect tells the source when a broker refuses its credentials, so that it gets new ones.
func (i *iam) OnBrokerConnect(_ kgo.BrokerMetadata, _ time.Duration, _ net.Conn, err error) {
	if credentials := i.last.Load(); credentials != nil && errors.Is(err, kerr.SaslAuthenticationFailed) {
		i.source.Refused(*credentials)
	}
}
