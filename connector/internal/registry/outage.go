package registry

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"

	"github.com/twmb/franz-go/pkg/sr"

	"reseek/config/reach"
)

const notARegistry = "the answer is not a schema; check schema_registry.url"

// host is the part of the registry's URL that holds no secret.
func (c *client) host() string {
	if u, err := url.Parse(c.settings.URL.Reveal()); err == nil {
		return u.Host
	}
	return ""
}

func (c *client) outage(cause string) *Error {
	return &Error{Outage: true, Cause: "schema registry " + c.host() + ": " + cause}
}

// isDeclineStatus reports whether a status turns down the request itself, so that repeating the same request cannot help.
func isDeclineStatus(status int) bool {
	switch status {
	case http.StatusRequestTimeout, http.StatusTooManyRequests:
		return false
	case http.StatusNotImplemented:
		return true
	}
	return status < http.StatusInternalServerError
}

// isDeclined reports whether the registry lacks or withholds what was asked for, as opposed to being unable to answer just now.
func isDeclined(err error) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && failure.declined || errors.Is(err, errMissing)
}

// describeFailure returns a cause that is safe to log. It never uses the text of err, which can quote the URL and
// whatever the server sent.
func describeFailure(err error) string {
	if token, ok := errors.AsType[tokenError](err); ok {
		return token.Error()
	}
	switch answer, answered := errors.AsType[*sr.ResponseError](err); {
	case answered && refusesCredentials(answer.StatusCode):
		return reach.Status(answer.StatusCode) + "; check the credentials in schema_registry, and that they may read schemas"
	case answered && (answer.StatusCode == http.StatusNotFound || answer.StatusCode/100 == 3):
		return reach.Status(answer.StatusCode) + "; check schema_registry.url"
	case answered:
		return reach.Status(answer.StatusCode)
	case reach.TimedOut(err):
		return "timed out"
	case errors.As(err, new(*http.MaxBytesError)):
		return fmt.Sprintf("the answer is over %d MiB", maxAnswerBytes>>20)
	case errors.As(err, new(*json.SyntaxError)), errors.As(err, new(*json.UnmarshalTypeError)):
		return notARegistry
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return "connection broken"
	}
	return reach.Peer{Name: "the registry", URLKey: "schema_registry.url"}.Cause(err)
}
