package api

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"strings"
	"unicode/utf8"

	"reseek/cmd/reseek/internal/operate"
	"reseek/cmd/reseek/internal/reply"
	"reseek/dlq"
)

// maxBody has room for the largest value in base64.
const maxBody = 2 << 20

// Caller is who sent a request.
type Caller struct {
	Name     string // under which changes are stored and logged
	ReadOnly bool
}

type callerKey struct{}

// WithCaller returns the context of a request that caller sent.
func WithCaller(ctx context.Context, caller Caller) context.Context {
	return context.WithValue(ctx, callerKey{}, caller)
}

// CallerOf returns who sent a request. It lets an unknown caller change nothing.
func CallerOf(ctx context.Context) Caller {
	if caller, ok := ctx.Value(callerKey{}).(Caller); ok {
		return caller
	}
	return Caller{ReadOnly: true}
}

type request struct {
	*http.Request
	w         http.ResponseWriter
	caller    Caller
	connector *connector // if the path names one
}

// answer writes a JSON answer. It always returns nil, so that a handler can end with return answer(...).
func answer[T any](r *request, status int, body T) error {
	reply.JSON(r.w, status, body)
	return nil
}

// decode reads the request's JSON body. It refuses unknown members, since a misspelt filter would pick too much.
func decode[T any](r *request) (body T, err error) {
	// An HTML form cannot send this type, which is a second guard against other sites' pages.
	if kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); kind != "application/json" {
		return body, refuse(http.StatusUnsupportedMediaType, "send JSON, with Content-Type: application/json")
	}
	text, err := io.ReadAll(http.MaxBytesReader(r.w, r.Body, maxBody))
	switch {
	case errors.As(err, new(*http.MaxBytesError)):
		return body, refuse(http.StatusRequestEntityTooLarge, "the request is larger than %d MiB; the command line takes larger values", maxBody>>20)
	case err != nil:
		return body, invalid("the body did not arrive whole: %s", err)
	case !utf8.Valid(text): // the decoder would replace those bytes, and so change a value
		return body, invalid("the body is not UTF-8; send a value that is not text in base64")
	}
	decoder := json.NewDecoder(bytes.NewReader(bytes.TrimPrefix(text, []byte("\ufeff"))))
	decoder.DisallowUnknownFields()
	err = decoder.Decode(&body)
	if err == nil {
		_, err = decoder.Token()
		if errors.Is(err, io.EOF) {
			return body, nil
		}
		err = cmp.Or(err, errors.New("something follows the object"))
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		err = fmt.Errorf("%q cannot be a JSON %s", wrong.Field, wrong.Value)
	}
	return body, invalid("the body is not as %s/openapi.yaml describes it: %s", Prefix, strings.TrimPrefix(err.Error(), "json: "))
}

// refusal is an error with its status.
type refusal struct {
	status  int
	message string
}

func (r refusal) Error() string { return r.message }

func refuse(status int, format string, args ...any) error {
	return refusal{status, fmt.Sprintf(format, args...)}
}

func invalid(format string, args ...any) error { return refuse(http.StatusBadRequest, format, args...) }

// ReadOnlyMessage answers a change that is asked for with the read-only token.
const ReadOnlyMessage = "this token is read-only; a change needs admin.token"

var errReadOnly = refusal{http.StatusForbidden, ReadOnlyMessage}

func errPayloadsHidden(what string) error {
	return refuse(http.StatusForbidden, "admin.payloads is false, so %s is not allowed here; use the command line", what)
}

func answerError(w http.ResponseWriter, err error) {
	r := refusal{http.StatusServiceUnavailable, describeError(err)} // an error that is not listed below comes from Kafka
	switch {
	case errors.As(err, &r):
	case errors.Is(err, operate.ErrBadCursor):
		r.status = http.StatusBadRequest
	case errors.As(err, new(operate.UnknownRecord)):
		r.status = http.StatusNotFound
	case errors.Is(err, operate.ErrNeverRan), errors.As(err, new(dlq.NeedsOperator)):
		r.status = http.StatusConflict
	}
	if r.status == http.StatusTooManyRequests {
		w.Header().Set("Retry-After", "1")
	}
	reply.Error(w, r.status, r.message)
}

func describeError(err error) string {
	if errors.Is(err, context.DeadlineExceeded) {
		return "Kafka did not answer in time; check that the brokers are up, and try again"
	}
	return err.Error()
}
