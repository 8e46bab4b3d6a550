package httpsink

import (
	"fmt"
	"io"
	"net/http"
	"sync"

	"reseek/connector/sink"
)

const (
	// commonHeaderLimit is about where nginx, Apache httpd and Tomcat refuse a request's headers by default.
	commonHeaderLimit = 8 << 10
	// maxSharedHeaderBytes is the most that a request's headers may take on an HTTP/2 connection that others share.
	// When headers are over its limit, nginx closes the connection, with every request on it. Before nginx 1.19.7 that
	// limit was 4 KiB for one header.
	maxSharedHeaderBytes = 4 << 10
)

// headerBytes is about what a request's path, query and headers take in HTTP/1.1.
func headerBytes(request *http.Request) int {
	size := len(request.URL.EscapedPath()) + len(request.URL.RawQuery)
	for name, values := range request.Header {
		for _, value := range values {
			size += len(name) + len(": \r\n") + len(value)
		}
	}
	return size
}

// sizeHint points to a large key or forwarded header as a likely reason for a
// failure. Few targets say so: most answer 400 or hang up.
func sizeHint(outcome sink.Outcome, request *http.Request) string {
	if outcome.Result != sink.Rejected && outcome.Result != sink.Failed {
		return ""
	}
	size := headerBytes(request)
	if size <= commonHeaderLimit {
		return ""
	}
	return fmt.Sprintf(" (the key and headers take %d KiB, which may be over the target's limit)", size>>10)
}

// exclusiveTransports lends each transport to one request at a time, so that the request has an HTTP/2 connection to
// itself. The transports are reused, because a large token makes the headers of every request large.
type exclusiveTransports struct {
	model *http.Transport
	idle  chan *http.Transport
}

func newExclusiveTransports(model *http.Transport, concurrency int) *exclusiveTransports {
	return &exclusiveTransports{model: model, idle: make(chan *http.Transport, concurrency)}
}

// RoundTrip keeps the transport until the response's body is closed.
func (u *exclusiveTransports) RoundTrip(request *http.Request) (*http.Response, error) {
	transport := u.take()
	response, err := transport.RoundTrip(request)
	if err != nil {
		u.giveBack(transport)
		return nil, err
	}
	response.Body = notifyingBody{response.Body, sync.OnceFunc(func() { u.giveBack(transport) })}
	return response, nil
}

func (u *exclusiveTransports) take() *http.Transport {
	select {
	case transport := <-u.idle:
		return transport
	default:
		return cloneTransport(u.model)
	}
}

func (u *exclusiveTransports) giveBack(transport *http.Transport) {
	select {
	case u.idle <- transport:
	default:
		transport.CloseIdleConnections()
	}
}

func (u *exclusiveTransports) closeIdle() {
	for {
		select {
		case transport := <-u.idle:
			transport.CloseIdleConnections()
		default:
			return
		}
	}
}

// notifyingBody calls closed when it is closed.
type notifyingBody struct {
	io.ReadCloser
	closed func()
}

func (b notifyingBody) Close() error {
	defer b.closed()
	return b.ReadCloser.Close()
}
