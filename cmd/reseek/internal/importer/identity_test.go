package importer

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

// storeFixtures is the folder of files that keytool and openssl made. Their passwords are store-hush and key-hush.
var storeFixtures, _ = filepath.Abs("../../../../config/internal/keystore/testdata")

func TestStoresAreCarriedOver(t *testing.T) {
	for _, tc := range []struct{ settings, name string }{
		{"truststore.location=DIR/trust.jks keystore.location=DIR/keytool.p12 keystore.type=PKCS12 keystore.password=store-hush key.password=store-hush", "keytool"},
		{"truststore.location=DIR/trust.p12 truststore.password=store-hush keystore.location=DIR/key-password.jks keystore.password=store-hush key.password=key-hush", "keytool"},
		{"truststore.location=DIR/root.pem truststore.type=PEM keystore.location=DIR/key-and-chain.pem keystore.type=PEM key.password=key-hush", "client"},
	} {
		input := aivenBase
		for setting := range strings.FieldsSeq(tc.settings) {
			input += overridePrefix + "ssl." + strings.Replace(setting, "DIR", filepath.ToSlash(storeFixtures), 1) + "\n"
		}
		result := mustImport(t, input)
		current := mustLoad(t, result).Kafka.TLS.Source().Current()
		if current.RootCAs == nil || len(current.Certificates) != 1 || current.Certificates[0].Leaf.Subject.CommonName != tc.name ||
			strings.Contains(result.Config, "hush") || strings.Contains(result.Config, "no such setting") {
			t.Errorf("%s gives:\n%s", tc.settings, result.Config)
		}
	}
}

func TestIAMLoginIsCarriedOver(t *testing.T) {
	const jaas = overridePrefix + "sasl.jaas.config=software.amazon.msk.auth.iam.IAMLoginModule required"
	const iam = aivenBase + overridePrefix + "security.protocol=SASL_SSL\n" + overridePrefix + "sasl.mechanism="
	for input, want := range map[string]string{
		iam + "AWS_MSK_IAM\n" + jaas + ";":                            "AWS_MSK_IAM   ",
		iam + "AWS_MSK_IAM\n" + jaas + " awsProfileName=\"billing\";": "AWS_MSK_IAM billing  ",

		iam + "AWS_MSK_IAM\n" + jaas + ` awsRoleArn="arn:aws:iam::1:role/r" awsRoleExternalId="hush";`: "AWS_MSK_IAM  arn:aws:iam::1:role/r supplied",
		iam + "AWS_MSK_IAM\n" + jaas + ` awsRoleArn="${env:hush}";`:                                    "AWS_MSK_IAM  " + standIns["role_arn"] + " ",

		iam + "OAUTHBEARER\n" + overridePrefix + "sasl.login.callback.handler.class=software.amazon.msk.auth.iam.IAMOAuthBearerLoginCallbackHandler": "AWS_MSK_IAM   ",
	} {
		result := mustImport(t, input)
		s := mustLoad(t, result).Kafka.SASL
		if got := fmt.Sprintf("%s %s %s %s", s.Mechanism, s.AWS.Profile, s.AWS.RoleARN, s.AWS.ExternalID.Reveal()); got != want || strings.Contains(result.Config, "hush") {
			t.Errorf("got %q, want %q, from:\n%s", got, want, result.Config)
		}
	}
}

func TestATokenServersWaysAreCarriedOver(t *testing.T) {
	const aivenOAuth2 = aivenBase + "http.authorization.type=oauth2\noauth2.access.token.url=https://h/token\n"
	for input, want := range map[string]string{
		aivenOAuth2 + "oauth2.client.scope=read,write": "unencoded=true type=auto fields={    } grant= scope=read,write",
		aivenOAuth2 + "oauth2.client.authorization.mode=URL\noauth2.grant.type=api-key\noauth2.request.grant.type.property=type\n" +
			"oauth2.request.client.id.property=key\noauth2.request.client.secret.property=secret": "unencoded=false type=auto fields={type key secret  } grant=api-key scope=",
		confluentBase + "auth.type=oauth2\noauth2.token.url=https://h/token\noauth2.token.property=accessToken": "unencoded=true type= fields={   accessToken } grant= scope=",
	} {
		o := mustLoad(t, mustImport(t, input)).Connectors[0].HTTP.Access.OAuth2
		got := fmt.Sprintf("unencoded=%v type=%s fields=%v grant=%s scope=%s", o.BasicUnencoded, o.TokenType, o.Fields, o.Params["type"].Reveal(), o.Params["scope"].Reveal())
		if got != want {
			t.Errorf("%s\n got %s\nwant %s", input, got, want)
		}
	}
}
