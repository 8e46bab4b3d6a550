package target

import (
	"net/http"
	"sync"
	"time"
)

// Reply is what the target does with a request. The zero value is a prompt 200.
type Reply struct {
	Status int
	Header http.Header
	Body   string
	Delay  time.Duration
	Until  <-chan struct{} // if set, the request hangs until it is closed
	Break  bool            // close the connection instead of answering
}

// Script chooses a reply. Calls never overlap, so it may keep state, but it must not call the target.
type Script func(Request) Reply

// InTurn gives each reply once, and then keeps giving the last.
func InTurn(replies ...Reply) Script {
	return func(Request) Reply {
		reply := replies[0]
		if len(replies) > 1 {
			replies = replies[1:]
		}
		return reply
	}
}

func statusesInTurn(statuses []int) Script {
	replies := make([]Reply, len(statuses))
	for i, status := range statuses {
		replies[i].Status = status
	}
	return InTurn(replies...)
}

// scripts holds the rules. The first rule that fits decides, in this order: a body's, a key's, a tenant's, the one for all.
type scripts struct {
	byBody, byKey, byTenant map[string]Script
	all                     Script
}

func (s *scripts) reply(r Request) Reply {
	if script, ok := s.byBody[string(r.Body)]; ok {
		return script(r)
	}
	if script, ok := s.byKey[string(r.Key)]; ok && r.Key != nil {
		return script(r)
	}
	if script, ok := s.byTenant[r.Tenant()]; ok {
		return script(r)
	}
	return s.all(r)
}

// Script sets how the record with this body is answered.
func (t *Target) Script(body string, script Script) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.scripts.byBody[body] = script
}

// ScriptKey sets how the records with this key are answered.
func (t *Target) ScriptKey(key string, script Script) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.scripts.byKey[key] = script
}

// ScriptAll sets how requests that have no other rule are answered.
func (t *Target) ScriptAll(script Script) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.scripts.all = script
}

// Answer gives the record with this body each status in turn, and then keeps giving the last.
func (t *Target) Answer(body string, statuses ...int) { t.Script(body, statusesInTurn(statuses)) }

// AnswerKey is Answer for the records with this key.
func (t *Target) AnswerKey(key string, statuses ...int) { t.ScriptKey(key, statusesInTurn(statuses)) }

// AnswerAll is Answer for requests that have no other rule.
func (t *Target) AnswerAll(statuses ...int) { t.ScriptAll(statusesInTurn(statuses)) }

// Hang leaves the record with this body unanswered until release is called, and then accepts it.
func (t *Target) Hang(body string) (release func()) {
	script, release := hanging()
	t.Script(body, script)
	return release
}

// HangAll is Hang for requests that have no other rule.
func (t *Target) HangAll() (release func()) {
	script, release := hanging()
	t.ScriptAll(script)
	return release
}

func hanging() (Script, func()) {
	gate := make(chan struct{})
	return InTurn(Reply{Until: gate}), sync.OnceFunc(func() { close(gate) })
}

// Echo answers as a careless target does: with the payload, in its body and in a header.
func Echo(status int) Script {
	return func(r Request) Reply {
		echo := "echo of " + string(r.Body)
		return Reply{Status: status, Body: echo, Header: http.Header{"X-Echo": {echo}}}
	}
}
