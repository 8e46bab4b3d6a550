package awsauth

import (
	"errors"
	"io/fs"
	"net/url"
	"regexp"
	"strings"

	sdk "github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials/processcreds"
	"github.com/aws/aws-sdk-go-v2/credentials/ssocreds"
	"github.com/aws/aws-sdk-go-v2/feature/ec2/imds"
	"github.com/aws/smithy-go"

	"reseek/config/reach"
)

var (
	errBadKeys = errors.New("the keys are empty, or have characters that a header cannot carry; correct them where they come from")
	// errorCode matches a code such as AccessDenied. It cannot match a key, so a match is safe to log.
	errorCode = regexp.MustCompile(`^([A-Z]+[a-z]+)+$`)
)

// answerError is an error from any of the SDK's clients. Its status is 0 if there was no answer.
type answerError interface {
	error
	HTTPStatusCode() int
}

// explain says why no credentials were found. It never uses the SDK's message, which can quote what a credential_process
// printed or what a server sent.
func explain(err error) string {
	if errors.Is(err, errNoRegion) || errors.Is(err, errBadKeys) {
		return err.Error()
	}
	if missing, ok := errors.AsType[sdk.SharedConfigProfileNotExistError](err); ok {
		return "there is no profile " + missing.Profile + "; add it to ~/.aws/config, or correct profile or AWS_PROFILE"
	}
	if errors.As(err, new(*processcreds.ProviderError)) {
		return "the profile's credential_process failed, or printed no credentials; run it by hand to see why"
	}
	if errors.As(err, new(*ssocreds.InvalidTokenError)) {
		return "the profile's SSO session has ended; run aws sso login"
	}
	if file, ok := errors.AsType[*fs.PathError](err); ok {
		return "cannot read " + file.Path + " (" + file.Err.Error() + "); correct the variable or the profile that names it"
	}
	if strings.Contains(err.Error(), "failed to retrieve jwt") { // the SDK gives it no type
		return "the web identity's token cannot be read; correct AWS_WEB_IDENTITY_TOKEN_FILE, or the profile's web_identity_token_file"
	}
	switch call := innermostCall(err); {
	case call != nil && call.ServiceID == imds.ServiceID: // the instance's metadata service is the last place that the SDK tries
		return "none in the environment, in ~/.aws, or from a container's or an instance's role; give reseek a role, or set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
	case call != nil:
		return call.ServiceID + " " + call.OperationName + ": " + explainCall(call.Err)
	case reach.TimedOut(err):
		return "timed out; see that reseek can reach STS, or the endpoint that gives it credentials"
	case errors.As(err, new(answerError)), errors.As(err, new(*url.Error)): // only the container's client gives errors that name no call
		return "the container's endpoint: " + explainCall(err)
	}
	return "the SDK cannot use the AWS_ variables or ~/.aws; aws sts get-caller-identity says why"
}

// innermostCall returns the call that failed first. A call to STS also fails when fetching its own credentials does.
func innermostCall(err error) *smithy.OperationError {
	call, ok := errors.AsType[*smithy.OperationError](err)
	if !ok {
		return nil
	}
	if inner := innermostCall(call.Err); inner != nil {
		return inner
	}
	return call
}

func explainCall(err error) string {
	const remedy = "; see that the credentials are current, and that the role trusts them and has the same external ID"
	if refusal, ok := errors.AsType[smithy.APIError](err); ok && len(refusal.ErrorCode()) < 40 && errorCode.MatchString(refusal.ErrorCode()) {
		return refusal.ErrorCode() + remedy
	}
	if answer, ok := errors.AsType[answerError](err); ok && answer.HTTPStatusCode() != 0 {
		return reach.Status(answer.HTTPStatusCode()) + "; see that it is the right endpoint, and that it runs"
	}
	return reach.Peer{Name: "it", URLKey: "its URL"}.Cause(err) + "; see that reseek can reach it"
}
