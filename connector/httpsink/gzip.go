package httpsink

import (
	"bytes"
	"io"
	"net/http"
	"slices"
	"sync"

	"github.com/klauspost/compress/gzip"
)

// compressors are pooled because each holds about a megabyte of tables.
var compressors = sync.Pool{New: func() any { return gzip.NewWriter(io.Discard) }}

// declareGzip adds gzip to Content-Encoding. A forwarded encoding describes the record's own value, and so stays first.
func declareGzip(header http.Header) {
	header["Content-Encoding"] = append(slices.Clip(header["Content-Encoding"]), "gzip")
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
