package dlq

import (
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"strconv"
	"strings"
	"time"
)

// appendLine writes what encoding/json would make of referenceJSON, as a fuzz test checks. It does without
// reflection, because a connector whose target fails can write a reference for every record.
func (r *Reference) appendLine(b []byte) []byte {
	number := func(name string, n int64, always bool) {
		if n != 0 || always {
			b = strconv.AppendInt(append(b, name...), n, 10)
		}
	}
	instant := func(name string, t Time) {
		if t != 0 {
			b = append(t.Std().AppendFormat(append(append(b, name...), '"'), time.RFC3339Nano), '"')
		}
	}
	number(`{"v":`, version, true)
	b = append(append(append(b, `,"state":"`...), r.State.String()...), '"')
	if r.Destination != "" {
		b = appendText(append(b, `,"destination":`...), r.Destination)
	}
	number(`,"attempts":`, int64(r.Attempts), true)
	instant(`,"next":`, r.Next)
	number(`,"status":`, int64(r.Status), false)
	if r.Error != "" {
		b = appendText(append(b, `,"error":`...), r.Error)
	}
	if r.Reason != 0 {
		b = append(append(append(b, `,"reason":"`...), r.Reason.String()...), '"')
	}
	number(`,"last_try_below":`, r.LastTryBelow, false)
	number(`,"failures":`, int64(r.Failures), false)
	instant(`,"first_failed":`, r.FirstFailed)
	instant(`,"opened":`, r.Opened)
	number(`,"generation":`, r.Generation, true)
	number(`,"place":`, r.Place, false)
	b = append(base64.RawURLEncoding.AppendEncode(append(b, `,"topic_id":"`...), r.TopicID[:]), '"')
	number(`,"leader_epoch":`, int64(r.LeaderEpoch), true)
	number(`,"timestamp":`, int64(r.Timestamp), true)
	if r.KeyHash != 0 {
		b = append(hex.AppendEncode(append(b, `,"key_hash":"`...), binary.BigEndian.AppendUint64(nil, r.KeyHash)), '"')
	}
	number(`,"destination_by":`, int64(r.DestinationBy), false)
	if r.Null {
		b = append(b, `,"null_value":true`...)
	}
	if r.Copy != nil {
		b = append(append(b, `,"copy":`...), marshal(r.Copy)...)
	}
	if r.Pace != nil {
		b = append(append(b, `,"pace":`...), marshal(r.Pace)...)
	}
	return append(b, '}')
}

func appendText(b []byte, text string) []byte {
	needsEscape := func(c rune) bool { return c < ' ' || c > '~' || c == '"' || c == '\\' }
	if strings.ContainsFunc(text, needsEscape) {
		return append(b, marshal(text)...)
	}
	return append(append(append(b, '"'), text...), '"')
}
