package httpsink

import (
	"context"
	"crypto/tls"
	"errors"
	"math"
	"math/rand/v2"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"reseek/config"
	"reseek/config/reach"
)

const (
	maxResponseHeaderBytes = 64 << 10
	idleTimeout            = 90 * time.Second
	// pingAfter bounds how long a dead HTTP/2 connection, which all requests share, goes unnoticed.
	pingAfter = 15 * time.Second
)

var errConnectionBroken = errors.New("connection dropped")

// transportSet has the connections that were made with one set of certificates and one proxy.
type transportSet struct {
	tls   *tls.Config
	proxy string
	// retireAt is when new requests start to use a new set, as told by connections.clock.
	retireAt int64

	fast   atomic.Pointer[fastPool] // nil until the first request
	pooled *http.Transport
	// exclusive takes the requests whose headers are so large that the target might close an HTTP/2 connection over them.
	exclusive *exclusiveTransports
	// fresh is cloned for each retry, which thus gets a new connection. Whatever broke one idle connection has often
	// broken them all, and a record must not spend its attempts on finding that out. Retries cannot share a clone,
	// since over HTTP/2 one retry would take the connection that another has dialled.
	fresh *http.Transport

	askedForCert atomic.Bool // the target has asked for a client certificate, and there is none
	answered     atomic.Bool // a request has had a response
}

// mayHaveRefusedCert reports whether the target may have broken a connection because it refused the client certificate,
// or wanted one.
func (t *transportSet) mayHaveRefusedCert(request *http.Request) bool {
	hasCertificate := len(t.tls.Certificates) > 0
	if !t.answered.Load() {
		return hasCertificate || t.askedForCert.Load()
	}
	// The target has accepted the certificate before, so if the headers are large, they are the likelier cause.
	return hasCertificate && headerBytes(request) <= commonHeaderLimit
}

func (t *transportSet) noteAnswered() {
	if !t.answered.Load() { // a store at each answer would invalidate every core's cached copy
		t.answered.Store(true)
	}
}

func (t *transportSet) close() {
	if pool := t.fast.Load(); pool != nil {
		pool.closeIdle()
	}
	t.pooled.CloseIdleConnections()
	t.exclusive.closeIdle()
}

// transportManager has the current transportSet. It replaces the set when certificate or proxy files are rotated, and
// when the set reaches http.max_connection_age. A busy connection never repeats its handshake, so only a new connection
// brings a new certificate, or a load balancer's new backend, into use.
type transportManager struct {
	access       *config.Access
	concurrency  int
	standardOnly bool
	writeBuffer  int // 0 for the default
	timeout      time.Duration
	maxAge       time.Duration // 0 for no limit
	tls          *config.TLSSource
	latest       atomic.Pointer[transportSet]
	connections  *connections

	lifetime context.Context // ends when the manager is closed
	cancel   context.CancelFunc
}

// newTransportManager returns a manager that counts its open connections in total, unless total is nil.
func newTransportManager(settings *config.Connector, total *atomic.Int64) *transportManager {
	access := &settings.HTTP.Access
	tm := &transportManager{access: access, concurrency: settings.Concurrency, timeout: settings.HTTP.Timeout, tls: access.TLS.Source()}
	tm.maxAge = settings.HTTP.MaxConnectionAge
	tm.standardOnly = settings.HTTP.StandardClient
	tm.connections = newConnections(tm.timeout, total)
	if settings.HTTP.Batch.On() {
		// A body that fits the buffer goes in one write. net/http copies a larger one in pieces, through a buffer that it allocates.
		tm.writeBuffer = min(128<<10, 8<<20/max(settings.Concurrency, 1))
	}
	tm.lifetime, tm.cancel = context.WithCancel(context.Background())
	return tm
}

// current returns the set for a new request, and replaces the set first if it is out of date.
func (tm *transportManager) current() *transportSet {
	now := tm.connections.clock()
	for {
		last := tm.latest.Load()
		certificates, proxy := tm.tls.Current(), tm.access.Proxy.Reveal()
		if last != nil && last.tls == certificates && last.proxy == proxy && now < last.retireAt {
			return last
		}
		next := tm.newSet(certificates, proxy)
		if last != nil && last.tls == certificates { // an answer to the old set showed that the target accepts these certificates
			next.answered.Store(last.answered.Load())
		}
		tm.replace(last, next)
	}
}

// nextRetirement takes up to a tenth off the age, so that instances that started together do not all connect together.
func (tm *transportManager) nextRetirement() int64 {
	if tm.maxAge == 0 {
		return math.MaxInt64
	}
	return tm.connections.clock() + int64(tm.maxAge-rand.N(tm.maxAge/10+1))
}

// version is the only version of HTTP to speak, or empty to let TLS negotiate it.
func (tm *transportManager) version() config.HTTPVersion {
	if tm.access.TLS.Renegotiation { // HTTP/2 forbids it
		return config.HTTP1
	}
	return tm.access.Version
}

// choose returns the way to send a request's first try.
func (tm *transportManager) choose(t *transportSet, request *http.Request) http.RoundTripper {
	mayShare := tm.version() == config.HTTP2 || tm.version() != config.HTTP1 && request.URL.Scheme == "https"
	if mayShare && headerBytes(request) > maxSharedHeaderBytes {
		return t.exclusive
	}
	return t.pooled
}

// replace puts next in the place of old, which may be nil. It does nothing if old has been replaced already.
func (tm *transportManager) replace(old, next *transportSet) {
	replaced := tm.latest.CompareAndSwap(old, next)
	if replaced && old != nil {
		tm.retire(old)
	}
}

// abandonSilent is called when a request has timed out on conn, which belongs to used. Whatever silenced conn, such as
// a firewall that forgot it, has often silenced other connections, and each of those would cost another time-out.
// Connections that have answered meanwhile stay open, so one slow record does not empty a busy pool.
func (tm *transportManager) abandonSilent(used *transportSet, conn net.Conn) {
	tm.connections.closeUnused(tm.timeout)
	// HTTP/2 keeps a connection after a time-out. Closing it would break requests that are only slow.
	if tm.speaksHTTP2(conn) && tm.connections.silentFor(conn, tm.timeout) {
		tm.replace(used, tm.newSet(used.tls, used.proxy))
	}
}

func (tm *transportManager) speaksHTTP2(conn net.Conn) bool {
	secured, ok := conn.(*tls.Conn)
	return tm.version() == config.HTTP2 || ok && secured.ConnectionState().NegotiatedProtocol == "h2"
}

// retire closes the idle connections of old now, and the rest once their requests and dials must have ended.
func (tm *transportManager) retire(old *transportSet) {
	old.close()
	ended, cancel := context.WithTimeout(tm.lifetime, tm.timeout+time.Second)
	context.AfterFunc(ended, func() {
		cancel()
		old.close()
	})
}

func (tm *transportManager) close() {
	tm.cancel()
	tm.closeIdle()
}

func (tm *transportManager) closeIdle() {
	if last := tm.latest.Load(); last != nil {
		last.close()
	}
}

func (tm *transportManager) newSet(certificates *tls.Config, proxy string) *transportSet {
	t := &transportSet{tls: certificates, proxy: proxy, retireAt: tm.nextRetirement()}
	if len(certificates.Certificates) == 0 {
		certificates = certificates.Clone()
		certificates.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
			t.askedForCert.Store(true)
			return new(tls.Certificate), nil
		}
	}
	t.pooled, t.fresh = tm.newTransport(certificates), tm.newTransport(certificates)
	t.fresh.DisableKeepAlives = true
	t.exclusive = newExclusiveTransports(t.pooled, tm.concurrency)
	return t
}

func (tm *transportManager) newTransport(certificates *tls.Config) *http.Transport {
	var protocols http.Protocols
	protocols.SetHTTP1(tm.version() != config.HTTP2)
	protocols.SetHTTP2(tm.version() != config.HTTP1)
	protocols.SetUnencryptedHTTP2(tm.version() == config.HTTP2)
	return &http.Transport{
		Proxy:                  tm.proxyUnlessResent,
		OnProxyConnectResponse: reach.CheckTunnel,
		// A dial outlives the request that started it, so it needs its own bounds.
		DialContext:            tm.connections.dial,
		TLSHandshakeTimeout:    tm.timeout,
		TLSClientConfig:        certificates.Clone(), // the transport adds its protocols to it
		MaxIdleConnsPerHost:    tm.concurrency,
		WriteBufferSize:        tm.writeBuffer,
		IdleConnTimeout:        idleTimeout,
		MaxResponseHeaderBytes: maxResponseHeaderBytes,
		DisableCompression:     true,
		Protocols:              &protocols,
		HTTP2:                  &http.HTTP2Config{SendPingTimeout: pingAfter},
	}
}

// cloneTransport also copies the list of protocols, which a transport writes to when it is first used.
func cloneTransport(model *http.Transport) *http.Transport {
	clone := model.Clone()
	clone.TLSClientConfig.NextProtos = slices.Clone(clone.TLSClientConfig.NextProtos)
	return clone
}

// proxyUnlessResent chooses the proxy, and also turns off net/http's own retry, since no other hook can. net/http
// resends a request that has an Idempotency-Key on one idle connection after another. So a record that makes the target
// hang up would be sent on every connection, and close them all.
func (tm *transportManager) proxyUnlessResent(request *http.Request) (*url.URL, error) {
	if tryTraceOf(request.Context()).connected.Load() {
		return nil, errConnectionBroken
	}
	return tm.proxy(request)
}

func (tm *transportManager) proxy(request *http.Request) (*url.URL, error) {
	proxy, err := reach.Proxy(tm.access.Proxy, request)
	if tm.version() == config.HTTP2 && relays(proxy, request.URL) {
		return nil, reach.ProxyError("HTTP/2 without TLS cannot pass it; set http.proxy to none")
	}
	return proxy, err
}

// relays reports whether a proxy, which may be nil, reads the requests for target instead of giving them a tunnel.
func relays(proxy, target *url.URL) bool {
	return proxy != nil && target.Scheme == "http" && !strings.HasPrefix(proxy.Scheme, "socks")
}
