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

// headerMemory is where the fast path writes a request's header block, and where fasthttp parses the answer's. A header
// block is all that comes before the body: the first line and the headers.
type headerMemory struct {
	request []byte // of the request

	answer fasthttp.ResponseHeader
	source bytes.Reader
	copied *bufio.Reader // reads source and not the connection, so that an unusual block stays unread
}

// writeHeaderBlock writes a request's header block as net/http would. It reports false for a request that net/http
// treats in some special way.
func (b *buffer) writeHeaderBlock(request *http.Request, bodyBytes int) bool {
	host := cmp.Or(request.Host, request.URL.Host)
	block := appendLine(b.headerMemory.request[:0], request.Method, " ", request.URL.RequestURI(), " HTTP/1.1")
	block = appendLine(block, "Host: ", host)
	for name, values := range request.Header {
		for _, value := range values {
			if !isPlainHeader(name, value) || name == "User-Agent" && len(values) > 1 {
				return false
			}
			block = appendLine(block, name, ": ", value)
		}
	}
	if bodyBytes > 0 || request.Method == http.MethodPost || request.Method == http.MethodPut || request.Method == http.MethodPatch {
		block = appendLine(block, "Content-Length: ", strconv.Itoa(bodyBytes))
	}
	b.headerMemory.request = appendLine(block)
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

// readPlain takes the header block of an answer from reader, if all of it has arrived and it is of the usual kind:
// HTTP/1.1, not a 1xx, and with a known length. Parsers differ on other answers, so for those it reads nothing and
// reports false.
func (h *headerMemory) readPlain(reader *bufio.Reader, into *response) bool {
	buffered, _ := reader.Peek(reader.Buffered())
	end := bytes.Index(buffered, []byte("\r\n\r\n"))
	if end < 0 || !bytes.HasPrefix(buffered, []byte("HTTP/1.1 ")) || bytes.Contains(buffered[:end], []byte(" :")) {
		return false
	}
	block := buffered[:end+len("\r\n\r\n")]
	if h.copied == nil {
		h.copied = bufio.NewReaderSize(nil, readBufferBytes)
	}
	h.source.Reset(block)
	h.copied.Reset(&h.source)
	if err := h.answer.Read(h.copied); err != nil || h.copied.Buffered() > 0 {
		return false
	}
	status, length := h.answer.StatusCode(), h.answer.ContentLength()
	if status == http.StatusNoContent && length != chunked {
		length = 0
	}
	if block[len("HTTP/1.1 ")] < '2' || status == http.StatusNotModified || length < 0 {
		return false
	}
	_, _ = reader.Discard(len(block))
	into.status = status
	into.length = int64(length)
	into.empty = length == 0
	into.encoding = string(h.answer.ContentEncoding())
	into.retryAfter = string(h.answer.Peek("Retry-After"))
	return true
}

// chunked is the length that fasthttp reports for a chunked body.
const chunked = -1
