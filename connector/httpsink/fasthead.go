package httpsink

import (
	"bufio"
	"bytes"
	"cmp"
	"net/http"
	"strconv"

	"github.com/valyala/fasthttp"
	"golang.org/x/net/http/httpguts"
)

// fastHead is the memory in which a request's head is written, and in which fasthttp reads the answer's.
type fastHead struct {
	bytes []byte // of the request

	answer fasthttp.ResponseHeader
	source bytes.Reader
	copied *bufio.Reader // over source, so that a head which is not plain stays unread
}

// writeHead writes a request's head as net/http would. It reports false for one that net/http treats in some special way.
func (b *buffer) writeHead(request *http.Request, bodyBytes int) bool {
	host := cmp.Or(request.Host, request.URL.Host)
	head := appendLine(b.head.bytes[:0], request.Method, " ", request.URL.RequestURI(), " HTTP/1.1")
	head = appendLine(head, "Host: ", host)
	for name, values := range request.Header {
		for _, value := range values {
			if !isPlainHeader(name, value) || name == "User-Agent" && len(values) > 1 {
				return false
			}
			head = appendLine(head, name, ": ", value)
		}
	}
	if bodyBytes > 0 || request.Method == http.MethodPost || request.Method == http.MethodPut || request.Method == http.MethodPatch {
		head = appendLine(head, "Content-Length: ", strconv.Itoa(bodyBytes))
	}
	b.head.bytes = appendLine(head)
	return isPlainHost(host)
}

func appendLine(to []byte, parts ...string) []byte {
	for _, part := range parts {
		to = append(to, part...)
	}
	return append(to, "\r\n"...)
}

func isPlainHeader(name, value string) bool {
	switch name {
	case "Connection", "Expect", "Upgrade", "Trailer", "Host":
		return false
	case "User-Agent":
		return value != "" && httpguts.ValidHeaderFieldValue(value)
	}
	return httpguts.ValidHeaderFieldName(name) && httpguts.ValidHeaderFieldValue(value)
}

// readPlain takes the head of an answer from reader, if it has all arrived and is of the usual kind: HTTP/1.1, final, and with
// a known length. Parsers differ on the rest, which is therefore left unread for net/http's.
func (h *fastHead) readPlain(reader *bufio.Reader, into *response) bool {
	buffered, _ := reader.Peek(reader.Buffered())
	end := bytes.Index(buffered, []byte("\r\n\r\n"))
	if end < 0 || !bytes.HasPrefix(buffered, []byte("HTTP/1.1 ")) || bytes.Contains(buffered[:end], []byte(" :")) {
		return false
	}
	head := buffered[:end+len("\r\n\r\n")]
	if h.copied == nil {
		h.copied = bufio.NewReaderSize(nil, readBufferBytes)
	}
	h.source.Reset(head)
	h.copied.Reset(&h.source)
	if h.answer.Read(h.copied) != nil || h.copied.Buffered() > 0 {
		return false
	}
	status, length := h.answer.StatusCode(), h.answer.ContentLength()
	if status == http.StatusNoContent && length != chunked {
		length = 0
	}
	if head[len("HTTP/1.1 ")] < '2' || status == http.StatusNotModified || length < 0 {
		return false
	}
	_, _ = reader.Discard(len(head))
	into.status, into.length, into.empty = status, int64(length), length == 0
	into.encoding, into.retryAfter = string(h.answer.ContentEncoding()), string(h.answer.Peek("Retry-After"))
	return true
}

// chunked is fasthttp's length for such a body.
const chunked = -1
