package httpsink

import (
	"bufio"
	"errors"
	"io"
	"math"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"
)

const (
	// maxAnswer is the most bytes that an outcome's Answer holds.
	maxAnswer = 512
	// A connection is reused only if its response was read to the end. If the rest of a body is larger than
	// maxSkippedBytes, or takes longer than bodyWait, a new connection is cheaper.
	maxSkippedBytes = 256 << 10
	bodyWait        = 500 * time.Millisecond
)

// readBody fills buffer with the start of the body, unzipped if need be, and discards a bounded amount of
// the rest. It reports whether start is the whole body.
func readBody(r *response, buffer []byte) (start []byte, whole bool) {
	if r.empty {
		return nil, true
	}
	stopTimer := r.limitWait()
	defer stopTimer()
	var body io.Reader = r.body
	if len(buffer) > 0 && r.isGzipped() {
		// Limit the input as well as the output, since endless gzip input can unzip to nothing.
		var err error
		body, err = unzip(io.LimitReader(body, int64(len(buffer))+maxSkippedBytes))
		if err != nil {
			return nil, false
		}
	}
	// io.ReadFull would report a short body and a broken one alike.
	for filled := 0; filled < len(buffer); {
		n, err := body.Read(buffer[filled:])
		filled += n
		if err != nil {
			return buffer[:filled], errors.Is(err, io.EOF)
		}
	}
	rest, err := io.CopyN(io.Discard, body, maxSkippedBytes)
	return buffer, rest == 0 && errors.Is(err, io.EOF)
}

// readWhole reads a body that decides an outcome, for as long as the request's deadline allows. If it fails, it returns
// the part that it read, and an error that quotes nothing from the target.
func readWhole(r *response, limit int64) ([]byte, error) {
	if r.empty {
		return nil, nil
	}
	var reader io.Reader = r.body
	switch {
	case r.isGzipped():
		var err error
		reader, err = unzip(reader)
		if err != nil {
			return nil, errCutShort
		}
	case r.encoding != "" && !strings.EqualFold(r.encoding, "identity"):
		return nil, errors.New("the answer has an encoding other than gzip")
	}
	body, err := io.ReadAll(io.LimitReader(reader, min(limit, math.MaxInt64-1)+1))
	switch {
	case int64(len(body)) > limit:
		return body, errors.New("the answer is over http.max_answer_bytes")
	case err != nil:
		return body, errCutShort
	}
	return body, nil
}

var errCutShort = errors.New("the answer was cut short")

// unzip leaves a body as it is unless it starts as gzip does. A server
// that replaces a page with an error often keeps the page's Content-Encoding.
func unzip(body io.Reader) (io.Reader, error) {
	const magic = "\x1f\x8b"
	buffered := bufio.NewReader(body)
	start, err := buffered.Peek(len(magic))
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if string(start) != magic {
		return buffered, nil
	}
	return gzip.NewReader(buffered)
}

// truncateText makes text valid UTF-8 of at most maxBytes, without cutting a character in two.
func truncateText(text string, maxBytes int) string {
	text = strings.ToValidUTF8(text, "\uFFFD")
	return strings.ToValidUTF8(text[:min(len(text), maxBytes)], "")
}
