package sharing

import (
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// member is a connector that uses the shared connections.
type member struct{ hooks []kgo.Hook }

// callHooks calls those of the member's hooks that are of one kind.
func callHooks[Kind kgo.Hook](m *member, call func(Kind)) {
	for _, hook := range m.hooks {
		if wanted, ok := hook.(Kind); ok {
			call(wanted)
		}
	}
}

// observer passes the events of the shared connections on to the members' hooks. Every member hears of a failure. Bytes
// and open connections are counted for the oldest member alone, so that a sum over all connectors is right.
type observer struct {
	members atomic.Pointer[[]*member] // oldest first, and never empty once a connection is made
	owners  sync.Map                  // the *member that was told of each open net.Conn
}

func (o *observer) setMembers(members []*member) { o.members.Store(&members) }

func (o *observer) all() []*member {
	if members := o.members.Load(); members != nil {
		return *members
	}
	return nil
}

// recipients returns the members to tell of an event that ended with err.
func (o *observer) recipients(err error) []*member {
	members := o.all()
	if err != nil {
		return members
	}
	return members[:min(len(members), 1)]
}

func (o *observer) OnBrokerConnect(broker kgo.BrokerMetadata, took time.Duration, conn net.Conn, err error) {
	for _, m := range o.recipients(err) {
		if conn != nil {
			o.owners.Store(conn, m)
		}
		callHooks(m, func(h kgo.HookBrokerConnect) { h.OnBrokerConnect(broker, took, conn, err) })
		conn = nil
	}
}

func (o *observer) OnBrokerDisconnect(broker kgo.BrokerMetadata, conn net.Conn) {
	owner, _ := o.owners.LoadAndDelete(conn)
	if m, known := owner.(*member); known {
		callHooks(m, func(h kgo.HookBrokerDisconnect) { h.OnBrokerDisconnect(broker, conn) })
	}
}

func (o *observer) OnBrokerE2E(broker kgo.BrokerMetadata, key int16, exchange kgo.BrokerE2E) {
	for _, m := range o.recipients(exchange.Err()) {
		callHooks(m, func(h kgo.HookBrokerE2E) { h.OnBrokerE2E(broker, key, exchange) })
		exchange.BytesWritten, exchange.BytesRead = 0, 0
	}
}

func (o *observer) OnBrokerWrite(broker kgo.BrokerMetadata, key int16, bytes int, waited, took time.Duration, err error) {
	for _, m := range o.recipients(err) {
		callHooks(m, func(h kgo.HookBrokerWrite) { h.OnBrokerWrite(broker, key, bytes, waited, took, err) })
		bytes = 0
	}
}

func (o *observer) OnBrokerRead(broker kgo.BrokerMetadata, key int16, bytes int, waited, took time.Duration, err error) {
	for _, m := range o.recipients(err) {
		callHooks(m, func(h kgo.HookBrokerRead) { h.OnBrokerRead(broker, key, bytes, waited, took, err) })
		bytes = 0
	}
}

func (o *observer) OnBrokerThrottle(broker kgo.BrokerMetadata, interval time.Duration, afterResponse bool) {
	for _, m := range o.all() {
		callHooks(m, func(h kgo.HookBrokerThrottle) { h.OnBrokerThrottle(broker, interval, afterResponse) })
	}
}
