package tunnel

import (
	"encoding/binary"
	"io"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// Hanging is a proxy for Kafka without TLS, on which one kind of request can hang.
type Hanging struct {
	*Proxy
	// Hang makes a connection go silent for good at its next such request.
	Hang atomic.Bool
}

// NewHanging starts a proxy that passes every request until Hang is set.
func NewHanging(tb testing.TB, key kmsg.Key) *Hanging {
	tb.Helper()
	h := &Hanging{}
	h.Proxy = start(tb, func(server io.Writer, client io.Reader) {
		var head [6]byte // a request's size and key
		for {
			if _, err := io.ReadFull(client, head[:]); err != nil {
				return
			}
			if h.Hang.Load() && kmsg.Key(binary.BigEndian.Uint16(head[4:])) == key {
				server = io.Discard
			}
			_, _ = server.Write(head[:]) // the copy meets the same error
			if _, err := io.CopyN(server, client, int64(binary.BigEndian.Uint32(head[:4]))-2); err != nil {
				return
			}
		}
	})
	return h
}
