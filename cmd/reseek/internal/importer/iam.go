package importer

import (
	"regexp"
	"strings"
)

const iamMechanism = "AWS_MSK_IAM"

// usesIAM reports whether the login is AWS_MSK_IAM, or Amazon's handler for OAUTHBEARER, which uses the same credentials.
func (d *draft) usesIAM(mechanism string) bool {
	return mechanism == iamMechanism || strings.Contains(d.text(overridePrefix+"sasl.login.callback.handler.class"), ".IAMOAuthBearer")
}

// jaasOption returns the value of an option in a JAAS line, or "".
func jaasOption(line, name string) string {
	match := regexp.MustCompile(`\s` + name + `\s*=\s*("[^"]*"|'[^']*'|[^"';\s]+)`).FindStringSubmatch(line)
	if match == nil {
		return ""
	}
	return strings.Trim(match[1], `"'`)
}

// carryIAMLogin carries over the options of Amazon's login module.
func (d *draft) carryIAMLogin(mechanismKey, jaasKey string) {
	const section = "kafka.sasl.aws."
	d.set("kafka.sasl.mechanism", iamMechanism, mechanismKey)
	for _, option := range []struct {
		name, key string
		secret    bool
	}{
		{"awsProfileName", "profile", false}, {"awsRoleArn", "role_arn", false}, {"awsRoleSessionName", "role_session_name", false},
		{"awsRoleExternalId", "external_id", true}, {"awsRoleAccessKeyId", "access_key_id", true},
		{"awsRoleSecretAccessKey", "secret_access_key", true}, {"awsRoleSessionToken", "session_token", true},
	} {
		switch value := jaasOption(d.text(jaasKey), option.name); {
		case value == "":
		case option.secret, isFromProvider(value):
			d.askUser(section+option.key, option.name+" in the JAAS line", jaasKey)
		default:
			d.set(section+option.key, value, jaasKey)
		}
	}
	d.note(differs, "AWS credentials come from where reseek runs, so give it the worker's role, or set kafka.sasl.aws.",
		jaasKey, overridePrefix+"sasl.client.callback.handler.class", overridePrefix+"sasl.login.callback.handler.class")
}
