package config

import (
	"reseek/config/internal/parse"
)

// AWS says where AWS credentials come from. With no keys, they come from the SDK's own chain.
type AWS struct {
	Region  string // if empty, it comes from the host's name, or else from the SDK
	Profile string

	AccessKeyID, SecretAccessKey, SessionToken Secret

	RoleARN         string // a role to assume with those credentials, or empty
	RoleSessionName string // empty for reseek
	ExternalID      Secret
}

// SigV4 signs requests with AWS Signature Version 4. It is off unless Service is set.
type SigV4 struct {
	Service string
	AWS
}

// IsSet reports whether requests are signed.
func (s SigV4) IsSet() bool { return s.Service != "" }

// This group has the canonical names of the headers of a SigV4 signature, besides Authorization.
// It is for reseek's own use.
const (
	AmzDate          = "X-Amz-Date"
	AmzContentSHA256 = "X-Amz-Content-Sha256"
	AmzSecurityToken = "X-Amz-Security-Token"
)

// Headers returns the names of the headers that the signature sets. It is for reseek's own use.
func (s SigV4) Headers() []string {
	if !s.IsSet() {
		return nil
	}
	return []string{"Authorization", AmzDate, AmzContentSHA256, AmzSecurityToken}
}

// settings lists the keys of an aws section, relative to that section.
func (a *AWS) settings() []setting {
	return []setting{
		scalar("region", "", &a.Region, parse.AWSRegion).means("Region to sign for. Without it, the region comes from the host's name, or else from the SDK's settings such as `AWS_REGION`."),
		scalar("profile", "", &a.Profile, parse.Label).means("Profile in `~/.aws` to take [credentials](aws.md#credentials) from."),
		secret("access_key_id", "", &a.AccessKeyID, parse.AWSKey).means("ID of an access key to use in place of the SDK's credential chain."),
		secret("secret_access_key", "", &a.SecretAccessKey, parse.Credential).means("Secret of that access key."),
		secret("session_token", "", &a.SessionToken, parse.AWSKey).means("Session token of that access key, if the key is temporary."),
		scalar("role_arn", "", &a.RoleARN, parse.RoleARN).means("Role to assume, with the access key or the credentials that the chain finds."),
		scalar("role_session_name", "reseek", &a.RoleSessionName, emptyFor("reseek", parse.RoleSessionName)).means("Name of the role's session."),
		secret("external_id", "", &a.ExternalID, parse.Credential).means("External ID that the role asks for."),
	}
}

func (s *SigV4) settings() []setting {
	service := scalar("service", "", &s.Service, parse.AWSService).
		means("The service's signing name, such as `execute-api`, `lambda`, `es` or `aoss`. Setting it turns [SigV4 signatures](aws.md#signed-requests) on.")
	return append([]setting{service}, s.AWS.settings()...)
}

// checkSigV4 checks the aws section of a target, which may be absent.
func (l *loader) checkSigV4(s *SigV4, path []string) {
	service := extend(path, "service")
	at, given := l.firstGiven(path)
	switch {
	case s.IsSet():
		l.checkAWS(path)
	case given && !l.isGiven(service) && !l.isRefused(service):
		l.problems.add(at, "has no effect without service beside it; set that to execute-api, lambda, es or aoss")
	}
}

// checkAWS checks an aws section that is in use.
func (l *loader) checkAWS(path []string) {
	// A blank value usually means a missing variable. Without this check, reseek would act with whatever credentials the
	// SDK finds.
	for _, key := range []string{"access_key_id", "role_arn", "profile"} {
		l.checkNotBlank(path, key)
	}
	l.checkNeeds(path, "access_key_id", "secret_access_key")
	l.checkNeeds(path, "secret_access_key", "access_key_id")
	l.checkNeeds(path, "session_token", "access_key_id")
	l.checkNeeds(path, "role_session_name", "role_arn")
	l.checkNeeds(path, "external_id", "role_arn")
	at, hasProfile := l.firstGiven(path, "profile")
	if _, hasKey := l.firstGiven(path, "access_key_id"); hasProfile && hasKey {
		l.problems.add(at, "is set as well as access_key_id; remove one of them")
	}
}
