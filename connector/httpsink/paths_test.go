package httpsink

import (
	"bufio"
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"reseek/config"
	"reseek/connector/sink"
	"reseek/dlq"
)

// oddAnswer is what a target does with one request.
type oddAnswer struct {
	pieces  []string // each is one write
	early   bool     // they are written before the body is read, which then never is
	endless string   // is written again and again after them
	hangsUp bool     // after them, and without having said so
}

const plainOK = "HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n"

func drawAnswer(random *rand.Rand) oddAnswer {
	pick := func(options ...string) string { return options[random.IntN(len(options))] }
	text := pick("", "", "", "", "HTTP/1.1 100 Continue\r\n\r\n", "HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\nHTTP/1.1 102 \r\n\r\n")
	text += pick("HTTP/1.1 ", "HTTP/1.1 ", "HTTP/1.1 ", "HTTP/1.1 ", "HTTP/1.1 ", "HTTP/1.1  ", "HTTP/1.0 ", "\r\nHTTP/1.1 ", "ICY ")
	status := pick("200 OK", "200 OK", "200", "201 é", "204 No Content", "302 Found", "304 Not Modified", "400 Bad", "429 Slow", "500 Oops", "101 Switching", "99 Low", "2000")
	text += status + "\r\n" + pick("", "", "", "Retry-After: 3\r\n", "retry-after:4 \r\nRetry-After: 5\r\n", "Location: ://\r\n", "X-Fold: a\r\n b\r\n",
		"No colon\r\n", "X-Bad: \x01\r\n", "X Space: 1\r\n", "Trailer: Content-Length\r\n", "Connection: close\r\n", "Content-Encoding: gzip\r\n",
		"X-Large: "+strings.Repeat("a", 9000)+"\r\n", "X-Huge: "+strings.Repeat("a", 70_000)+"\r\n")
	answer := oddAnswer{early: random.IntN(20) == 0}
	switch random.IntN(14) {
	case 0:
		text += "Transfer-Encoding: chunked\r\n\r\n3\r\nsor\r\n2;x=y\r\nry\r\n0\r\n" + pick("", "X-Sum: 1\r\n") + "\r\n"
	case 1:
		text, answer.hangsUp = text+"Transfer-Encoding: chunked\r\n\r\n3\r\nsor\r\n"+pick("zz\r\n", "9\r\nry"), true
	case 2:
		text, answer.endless = text+"Transfer-Encoding: chunked\r\n\r\n", "1000\r\n"+strings.Repeat("x", 0x1000)+"\r\n"
	case 3:
		text, answer.hangsUp = text+pick("\r\nsorry", "Content-Length: 50\r\n\r\nsorry", "Content-Length : 2\r\n\r\nsorry", "Content-Le"), true
	case 4:
		text += pick("Content-Length: 5\r\nContent-Length: 5", "Content-Length: 5\r\nContent-Length: 4", "Content-Length: +5", "Transfer-Encoding: gzip") + "\r\n\r\nsorry"
		answer.hangsUp = true
	case 5:
		text += "Content-Length: 5\n\nsorry"
	case 6:
		text += "Content-Length: 5\r\n\r\nsorry" + plainOK // an answer to no request
	case 7:
		text, answer.hangsUp = pick("", text+"Content-Length: 0\r\n\r\n"), true
	default:
		text += pick("Content-Length: 0\r\n\r\n", "content-length: 5\r\n\r\nsorry")
	}
	answer.pieces = []string{text}
	if cut := random.IntN(4 * (len(text) + 1)); cut < len(text) && !strings.HasSuffix(text, "sorry"+plainOK) {
		answer.pieces = []string{text[:cut], text[cut:]}
	}
	// What follows an answer that can have no body would race with the next request.
	hasNoBody := slices.Contains([]string{"204", "304", "101"}, status[:3])
	answer.hangsUp = answer.hangsUp || strings.HasSuffix(text, "sorry"+plainOK) || hasNoBody
	if hasNoBody && answer.endless != "" {
		// Nobody reads these bytes, so writing them without end would block until the sink checks its idle connections.
		answer.pieces = append(answer.pieces, answer.endless)
		answer.endless = ""
	}
	answer.hangsUp = answer.hangsUp || strings.Contains(text, "HTTP/1.0") // whose body may end only with its connection
	answer.early = answer.early && text != "" && !answer.hangsUp
	return answer
}

// oddTarget gives each request the answer that it has been told to, and notes what arrived.
type oddTarget struct {
	mu       sync.Mutex
	answer   oddAnswer
	requests []string
	ending   sync.WaitGroup // the connections that are about to be closed
}

func (o *oddTarget) serve(ctx context.Context, conn net.Conn) {
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	for reader := bufio.NewReader(conn); ; {
		request, err := http.ReadRequest(reader)
		if err != nil {
			return
		}
		o.mu.Lock()
		answer := o.answer
		var body []byte
		if !answer.early {
			body, _ = io.ReadAll(request.Body)
		}
		o.requests = append(o.requests, fmt.Sprint(request.Method, request.Host, request.RequestURI, request.Header, request.ContentLength, dlq.HashKey(body)))
		if answer.hangsUp {
			o.ending.Add(1)
		}
		o.mu.Unlock()
		for _, piece := range answer.pieces {
			_, err = io.WriteString(conn, piece)
		}
		for answer.endless != "" && err == nil {
			_, err = io.WriteString(conn, answer.endless)
		}
		if answer.hangsUp {
			_ = conn.Close()
			o.ending.Done()
			return
		}
		if answer.early {
			<-ctx.Done()
		}
	}
}

// startOddTarget returns the address of o, and the certificate to trust if it is secure.
func startOddTarget(t *testing.T, o *oddTarget, secure bool) (address string, roots *x509.CertPool) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	if secure {
		lender := unstartedTarget(t, accept)
		lender.StartTLS()
		roots = lender.Client().Transport.(*http.Transport).TLSClientConfig.RootCAs
		listener = tls.NewListener(listener, &tls.Config{Certificates: lender.TLS.Certificates})
	}
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go o.serve(t.Context(), conn)
		}
	}()
	return listener.Addr().String(), roots
}

// try has a sink deliver a record, and describes all that both sides saw.
func (o *oddTarget) try(t *testing.T, s *Sink, answer oddAnswer, record *dlq.Record) (sink.Outcome, []string) {
	o.mu.Lock()
	o.answer, o.requests = answer, nil
	o.mu.Unlock()
	outcome := deliver(t, s, record)
	o.ending.Wait()
	o.mu.Lock()
	defer o.mu.Unlock()
	return outcome, o.requests
}

func drawRecord(random *rand.Rand, early bool) *dlq.Record {
	record := order()
	record.Key = [][]byte{nil, []byte("a b/é"), bytes.Repeat([]byte("k"), 9000)}[random.IntN(3)]
	record.Value = [][]byte{nil, {}, []byte("{}"), make([]byte, 100_000)}[random.IntN(4)]
	if early {
		record.Value = make([]byte, 16<<20) // more than sockets hold
	}
	record.Headers = [][]dlq.Header{nil, headers("cookie", "a=1", "cookie", "b", "x-e", "", "x-t", "a\tb é", "date", "never")}[random.IntN(2)]
	record.Headers = append(record.Headers, headers("method", []string{"POST", "PUT", "GET", "DELETE"}[random.IntN(4)])...)
	return record
}

func TestBothPathsMakeTheSameRequestsAndOutcomes(t *testing.T) {
	if standardOnly {
		t.Skip("it takes both paths by itself")
	}
	log.SetOutput(io.Discard) // where net/http quotes all that comes unasked
	t.Cleanup(func() { log.SetOutput(os.Stderr) })
	for seed, scheme := range []string{"http", "https"} {
		t.Run(scheme, func(t *testing.T) {
			t.Parallel()
			target, random := new(oddTarget), rand.New(rand.NewPCG(uint64(seed), 0))
			address, roots := startOddTarget(t, target, scheme == "https")
			var sinks [2]*Sink
			for i, client := range []string{"auto", "standard"} {
				settings := configured(t, scheme+"://"+address+"/a%2Fb//../{key|none}?q={offset}&r", "client: "+client, "method: '{header.method}'",
					"forward_headers: ['*']", "rules: {refused: {status: 201, body: sorry, action: hold}}", "max_answer_bytes: 8KiB", "timeout: 1h")
				settings.Outcomes = config.Outcomes{Enabled: true, ResponseBytes: 100}
				sinks[i] = newSink(t, settings)
				sinks[i].client.transports.tls.Current().RootCAs = roots
			}
			for round := range 400 {
				answer := drawAnswer(random)
				record := drawRecord(random, answer.early)
				var outcomes [2]sink.Outcome
				var requests [2][]string
				for i, s := range sinks {
					target.try(t, s, oddAnswer{pieces: []string{plainOK}}, drawRecord(rand.New(rand.NewPCG(1, 1)), false)) // so that there is a connection to use again
					outcomes[i], requests[i] = target.try(t, s, answer, record)
				}
				if diff := cmp.Diff(outcomes[1], outcomes[0]) + cmp.Diff(requests[1], requests[0]); diff != "" {
					t.Fatalf("round %d, with the answer %.300q, early: %t; -standard +fast:\n%s", round, answer.pieces, answer.early, diff)
				}
			}
			if !sinks[0].client.transports.current().fast.Load().usable.Load() || sinks[1].client.transports.current().fast.Load().usable.Load() {
				t.Error("the sinks did not take one path each")
			}
		})
	}
}

func TestWhatArrivesOnAnIdleConnectionIsNoAnswer(t *testing.T) {
	for _, secure := range []bool{false, true} {
		idle := make(chan net.Conn, 1)
		target := unstartedTarget(t, func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get(headerKey) != "ada" {
				w.WriteHeader(http.StatusInternalServerError)
			} else if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
				_, _ = io.WriteString(conn, plainOK)
				idle <- conn
			}
		})
		if secure {
			target.StartTLS()
		} else {
			target.Start()
		}
		settings := settingsFor(target.URL)
		settings.HTTP.Access.Version = config.HTTP1
		s := newSink(t, settings)
		if secure {
			trust(s, target)
		}
		wantOutcome(t, deliver(t, s, order()), delivered)
		conn := <-idle
		_, _ = io.WriteString(conn, plainOK)
		if standardOnly { // which closes the connection when it notices
			_ = conn.SetReadDeadline(time.Now().Add(time.Minute))
			_, _ = conn.Read(make([]byte, 1))
		}
		next := order()
		next.Key = []byte("bob")
		if got := deliver(t, s, next); got.Status != http.StatusInternalServerError {
			t.Errorf("TLS: %t; got %+v", secure, got)
		}
		_ = conn.Close()
	}
}

// gatheringConn sends what it was given only when it is next read, so that several writes arrive together.
type gatheringConn struct {
	net.Conn
	unsent bytes.Buffer
}

func (c *gatheringConn) Write(p []byte) (int, error) { return c.unsent.Write(p) }

func (c *gatheringConn) Read(p []byte) (int, error) {
	if _, err := c.unsent.WriteTo(c.Conn); err != nil {
		return 0, err
	}
	return c.Conn.Read(p)
}

func TestWhatTLSHasReadAheadIsNoAnswer(t *testing.T) {
	if standardOnly {
		t.Skip("net/http reads an idle connection itself")
	}
	certified := unstartedTarget(t, func(http.ResponseWriter, *http.Request) {})
	certified.StartTLS()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	serve := func(raw net.Conn, answers ...string) {
		defer raw.Close()
		conn := tls.Server(&gatheringConn{Conn: raw}, certified.TLS)
		if _, err := http.ReadRequest(bufio.NewReader(conn)); err != nil {
			return
		}
		for _, answer := range answers {
			_, _ = io.WriteString(conn, answer) // each is a TLS record of its own
		}
		_, _ = io.Copy(io.Discard, conn)
	}
	go func() {
		for _, answers := range [][]string{{plainOK, plainOK}, {strings.Replace(plainOK, "200 OK", "500 No", 1)}} {
			if raw, err := listener.Accept(); err == nil {
				go serve(raw, answers...)
			}
		}
	}()
	settings := settingsFor("https://" + listener.Addr().String())
	settings.HTTP.Access.Version = config.HTTP1
	s := newSink(t, settings)
	trust(s, certified)

	wantOutcome(t, deliver(t, s, order()), delivered)
	if got := deliver(t, s, order()); got.Status != http.StatusInternalServerError {
		t.Errorf("got %+v", got)
	}
}

func TestTheFastPathClosesStaleIdleConnections(t *testing.T) {
	if standardOnly {
		t.Skip("net/http watches its own idle connections")
	}
	target := newTarget(t, accept)
	s := newSink(t, settingsFor(target.URL))
	open := s.client.transports.connections.total
	wantOutcome(t, deliver(t, s, order()), delivered)
	pool := s.client.transports.current().fast.Load()

	pool.closeStale()
	if open.Load() != 1 {
		t.Fatal("a sound connection was closed at its first check")
	}
	for range int(idleTimeout / idleCheckInterval) {
		pool.closeStale()
	}
	if open.Load() != 0 {
		t.Fatal("a connection stayed open beyond the idle time-out")
	}

	wantOutcome(t, deliver(t, s, order()), delivered)
	target.CloseClientConnections()
	pool.closeStale()
	if open.Load() != 0 {
		t.Error("a connection that the target had closed stayed open")
	}
}
