// Package awsauth keeps AWS credentials ready, and signs requests and MSK logins with them. It is for reseek's own use.
package awsauth

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	sdk "github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go/logging"

	"reseek/config"
	"reseek/config/internal/parse"
	"reseek/config/internal/renew"
)

const (
	issuer  = "AWS credentials"
	timeout = 10 * time.Second // for finding credentials and assuming the role, together
)

// Credentials are one set of keys, and the region that they sign for. They print as a placeholder.
type Credentials struct {
	Region string
	Origin string // where the keys came from, as the SDK names it
	keys   keys
}

type keys struct{ id, secret, token string }

// String keeps the keys out of logs.
func (Credentials) String() string { return "[redacted]" }

// SessionToken returns the only secret that is sent to a peer. It is empty for keys that do not expire.
func (c Credentials) SessionToken() string { return c.keys.token }

func (c Credentials) forSDK() aws.Credentials {
	return aws.Credentials{AccessKeyID: c.keys.id, SecretAccessKey: c.keys.secret, SessionToken: c.keys.token}
}

// Source shares one set of credentials among its callers, and renews it before it expires. It asks AWS only when it is
// used. Its errors hold no secret.
type Source struct{ *renew.Source[Credentials] }

// ForTarget returns the source for a target's signatures.
func ForTarget(settings *config.HTTP) Source {
	return newSource(settings.Access.SigV4.AWS, func() string {
		parsed, err := config.ParseURL(settings.URL.Reveal())
		if err != nil {
			return ""
		}
		return parsed.Base.Hostname()
	})
}

// ForBrokers returns the source for logins to a cluster.
func ForBrokers(settings config.Connection) Source {
	return newSource(settings.SASL.AWS, func() string {
		if len(settings.Brokers) == 0 {
			return ""
		}
		host, _, _ := net.SplitHostPort(settings.Brokers[0])
		return host
	})
}

// newSource takes the peer's host as a function, since a URL that comes from a file can change.
func newSource(settings config.AWS, host func() string) Source {
	fetch := func(ctx context.Context) (renew.Grant[Credentials], error) {
		ctx, cancel := context.WithTimeout(ctx, timeout)
		defer cancel()
		grant, err := retrieve(ctx, &settings, cmp.Or(settings.Region, regionIn(host())))
		if err != nil {
			return grant, &renew.Failure{Issuer: issuer, Cause: explain(err)}
		}
		return grant, nil
	}
	return Source{renew.NewSource(func() string { return issuer }, fetch)}
}

// regionIn returns the region in the name of one of AWS's own hosts, or "".
func regionIn(host string) string {
	host = strings.TrimSuffix(strings.ToLower(host), ".")
	if !slices.ContainsFunc([]string{".amazonaws.com", ".amazonaws.com.cn", ".aws"}, func(end string) bool { return strings.HasSuffix(host, end) }) {
		return ""
	}
	for _, label := range slices.Backward(strings.Split(host, ".")) { // the first labels are the user's choice
		if region, err := parse.AWSRegion(label); err == nil {
			return region
		}
	}
	return ""
}

var errNoRegion = errors.New("the region is not in the host's name; set region in the aws section, or AWS_REGION")

// retrieve builds the SDK's credential chain anew each time. The SDK reads its files only when the chain is built, and
// its cache would return keys that a peer has refused.
func retrieve(ctx context.Context, settings *config.AWS, region string) (grant renew.Grant[Credentials], err error) {
	loaded, err := sdk.LoadDefaultConfig(ctx, loadOptions(settings, region)...)
	if err != nil {
		return grant, err
	}
	region = cmp.Or(region, loaded.Region)
	if region == "" {
		return grant, errNoRegion
	}
	provider := loaded.Credentials
	if settings.RoleARN != "" {
		provider = stscreds.NewAssumeRoleProvider(sts.NewFromConfig(loaded), settings.RoleARN, func(o *stscreds.AssumeRoleOptions) {
			o.RoleSessionName = cmp.Or(settings.RoleSessionName, "reseek")
			if settings.ExternalID.IsSet() {
				o.ExternalID = new(settings.ExternalID.Reveal())
			}
		})
	}
	got, err := provider.Retrieve(ctx)
	if err != nil {
		return grant, err
	}
	if _, err := parse.AWSKey(got.AccessKeyID + got.SessionToken); err != nil || !got.HasKeys() {
		return grant, errBadKeys
	}
	origin, _, _ := strings.Cut(got.Source, ":") // a file's path follows
	grant.Token = Credentials{Region: region, Origin: origin, keys: keys{got.AccessKeyID, got.SecretAccessKey, got.SessionToken}}
	if got.CanExpire {
		grant.Lifetime = max(time.Until(got.Expires), time.Second)
	}
	return grant, nil
}

func loadOptions(settings *config.AWS, region string) []func(*sdk.LoadOptions) error {
	// Requests are rare, so no connection is kept.
	client := awshttp.NewBuildableClient().WithTransportOptions(func(t *http.Transport) { t.DisableKeepAlives = true })
	options := []func(*sdk.LoadOptions) error{
		sdk.WithHTTPClient(client), sdk.WithLogger(logging.Nop{}), sdk.WithRetryMaxAttempts(2),
		sdk.WithSharedConfigProfile(settings.Profile),
		sdk.WithDefaultRegion(region), // STS is asked in reseek's own region, if the environment names it
	}
	if settings.AccessKeyID.IsSet() {
		given := credentials.NewStaticCredentialsProvider(settings.AccessKeyID.Reveal(), settings.SecretAccessKey.Reveal(), settings.SessionToken.Reveal())
		options = append(options, sdk.WithCredentialsProvider(given))
	}
	return options
}
