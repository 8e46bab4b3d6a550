package httpsink

import (
	"reseek/connector/internal/jq"
)

// bodyBuffer returns a buffer for the start of a body: needed bytes, or as many as an outcome's Response takes if that is more.
func (c *classifier) bodyBuffer(r *response, needed int) []byte {
	keep := int64(c.responseBytes)
	if r.length >= 0 && !r.isGzipped() {
		keep = min(keep, r.length)
	}
	return make([]byte, max(int64(needed), keep))
}

// responseText returns an outcome's Response: the start of body, without secrets. If whole is false, body was cut short.
func (c *classifier) responseText(body []byte, whole bool) string {
	if c.responseBytes == 0 {
		return ""
	}
	start := body[:min(len(body), c.responseBytes)]
	text := c.redact(string(start), whole && len(start) == len(body))
	return truncateText(text, c.responseBytes)
}

// itemResponseText returns the Response for one item of a batch, which is what http.batch.results gave for that item.
func (c *classifier) itemResponseText(result jq.Value) string {
	if c.responseBytes == 0 {
		return ""
	}
	text, err := c.marshal(result)
	if err != nil {
		return ""
	}
	return c.responseText(text, true)
}
