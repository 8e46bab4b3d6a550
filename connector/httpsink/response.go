package httpsink

import (
	"io"
	"net/http"
	"strings"
	"time"
)

// response is an answer whose body has yet to be read. Both the fast and the standard path give one.
type response struct {
	status               int
	length               int64 // -1 if it is not known
	encoding, retryAfter string
	empty                bool // there is no body to read

	body      io.ReadCloser
	interrupt func() // ends a read of body
	aborted   bool   // interrupt has been called, or is about to be
}

// copyHeaders fills in all but the body from a response of net/http.
func (r *response) copyHeaders(answer *http.Response) {
	r.status, r.length = answer.StatusCode, answer.ContentLength
	r.encoding = answer.Header.Get("Content-Encoding")
	r.retryAfter = answer.Header.Get("Retry-After")
	// After a 101 the body is the bare connection.
	r.empty = answer.Body == http.NoBody || answer.StatusCode == http.StatusSwitchingProtocols
}

func (r *response) isGzipped() bool {
	return strings.EqualFold(r.encoding, "gzip") || strings.EqualFold(r.encoding, "x-gzip")
}

// limitWait interrupts any read of the body after bodyWait, unless stop is called first.
func (r *response) limitWait() (stop func()) {
	timer := time.AfterFunc(bodyWait, r.interrupt)
	return func() {
		if !timer.Stop() {
			r.aborted = true
		}
	}
}

func (r *response) close() { _ = r.body.Close() }

// skipBody reads a bounded amount of the body, so that its connection can serve again, and closes it.
func (r *response) skipBody() {
	readBody(r, nil)
	r.close()
}
