package httpsink

import (
	"strconv"
	"strings"
	"unicode/utf8"

	"reseek/connector/httpsink/internal/percent"
	"reseek/connector/internal/jsonbytes"
	"reseek/connector/sink"
	"reseek/dlq"
)

// appendEnvelope appends a record as the JSON object of http.batch.envelope. It is written
// by hand because an encoder would allocate for each record, and would reformat the value.
func (t *requestTemplate) appendEnvelope(to []byte, d sink.Delivery) []byte {
	record := d.Record
	partition := record.ID.Partition
	to = appendString(to, `{"id":`, partition.Topic)
	to = to[:len(to)-1] // the ID goes on, so take off the closing quote
	to = appendInt(to, "/", int64(partition.Number))
	to = appendInt(to, "/", record.ID.Offset)
	to = appendString(to, `","topic":`, partition.Topic)
	to = appendInt(to, `,"partition":`, int64(partition.Number))
	to = appendInt(to, `,"offset":`, record.ID.Offset)
	to = appendInt(to, `,"timestamp":`, int64(record.Timestamp))
	to = append(to, `,"key":`...)
	to = appendKey(to, record.Key)
	to = append(to, `,"headers":`...)
	to = t.appendHeaders(to, record.Headers)
	to = appendInt(to, `,"attempt":`, int64(d.Attempt))
	to = appendString(to, `,"idempotency_key":`, d.IdempotencyKey)
	to = append(to, `,"value":`...)
	to = t.appendValue(to, record.Value)
	return append(to, '}')
}

func appendString(to []byte, prefix, text string) []byte {
	return jsonbytes.AppendString(append(to, prefix...), text)
}

func appendInt(to []byte, prefix string, n int64) []byte {
	return strconv.AppendInt(append(to, prefix...), n, 10)
}

// appendKey appends the key, and then its encoding if it is not text.
func appendKey(to, key []byte) []byte {
	switch {
	case key == nil:
		return append(to, "null"...)
	case utf8.Valid(key):
		return jsonbytes.AppendString(to, string(key))
	default:
		to = jsonbytes.AppendBase64(to, key)
		return append(to, `,"key_encoding":"base64"`...)
	}
}

// appendValue appends the value, and then its encoding if it is not JSON.
func (t *requestTemplate) appendValue(to, value []byte) []byte {
	withoutBOM := jsonbytes.TrimBOM(value)
	switch {
	case value == nil:
		return append(to, `null,"tombstone":true`...)
	case jsonbytes.Valid(withoutBOM):
		return t.framing.AppendJSON(to, withoutBOM)
	case utf8.Valid(value):
		to = jsonbytes.AppendString(to, string(value))
		return append(to, `,"value_encoding":"text"`...)
	default:
		to = jsonbytes.AppendBase64(to, value)
		return append(to, `,"value_encoding":"base64"`...)
	}
}

// appendHeaders appends the forwarded headers as an object. As in HTTP, a repeated one has its values joined.
func (t *requestTemplate) appendHeaders(to []byte, headers []dlq.Header) []byte {
	var names []string
	values := map[string][]string{}
	for _, h := range headers {
		if !t.forwarder.allows(h.Key) {
			continue
		}
		name, value := strings.ToLower(h.Key), headerValue(string(h.Value))
		if !utf8.ValidString(value) {
			value = percent.Encode(value)
		}
		if values[name] == nil {
			names = append(names, name)
		}
		values[name] = append(values[name], value)
	}
	to = append(to, '{')
	for i, name := range names {
		if i > 0 {
			to = append(to, ',')
		}
		to = jsonbytes.AppendString(to, name)
		to = append(to, ':')
		to = jsonbytes.AppendString(to, strings.Join(values[name], ", "))
	}
	return append(to, '}')
}
