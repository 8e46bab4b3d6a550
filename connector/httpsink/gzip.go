package httpsink

import (
	"bytes"
	"io"
	"slices"
	"sync"

	"github.com/klauspost/compress/gzip"
)

// compressors are kept because each holds about a megabyte of tables.
var compressors = sync.Pool{New: func() any { return gzip.NewWriter(io.Discard) }}

// declareGzip reports whether m has a body to compress, and if so says it in the header.
func (m message) declareGzip() bool {
	if len(m.body) == 0 {
		return false
	}
	// A forwarded encoding is the value's own, and comes first.
	m.request.Header["Content-Encoding"] = append(slices.Clip(m.request.Header["Content-Encoding"]), "gzip")
	return true
}

func compress(body []byte) []byte {
	out := bytes.NewBuffer(make([]byte, 0, len(body)/4+64))
	w := compressors.Get().(*gzip.Writer)
	defer compressors.Put(w)
	w.Reset(out)
	_, _ = w.Write(body) // a Buffer takes everything
	_ = w.Close()
	return out.Bytes()
}
