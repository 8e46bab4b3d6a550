package target

import (
	"net/http"
	"strconv"
)

// TenantHeader is the header, of a record and of its request, that names its tenant.
const TenantHeader = "tenant"

// Tenant returns the tenant that the request names, or "".
func (r Request) Tenant() string { return r.Header.Get(TenantHeader) }

// ScriptTenant sets how a tenant's records are answered, unless their body or key has a rule.
func (t *Target) ScriptTenant(tenant string, script Script) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.scripts.byTenant[tenant] = script
}

// AnswerTenant is Answer for a tenant's records.
func (t *Target) AnswerTenant(tenant string, statuses ...int) {
	t.ScriptTenant(tenant, statusesInTurn(statuses))
}

// HangTenant is Hang for a tenant's records.
func (t *Target) HangTenant(tenant string) (release func()) {
	script, release := hanging()
	t.ScriptTenant(tenant, script)
	return release
}

// ThrottleTenant answers a tenant's records with 429, and a Retry-After of so many seconds.
func (t *Target) ThrottleTenant(tenant string, seconds int) {
	header := http.Header{"Retry-After": {strconv.Itoa(seconds)}}
	t.ScriptTenant(tenant, InTurn(Reply{Status: http.StatusTooManyRequests, Header: header}))
}

// AcceptedOfTenant counts the accepted requests of a tenant.
func (t *Target) AcceptedOfTenant(tenant string) (n int) {
	for _, r := range t.Requests() {
		if r.Tenant() == tenant && r.Accepted() {
			n++
		}
	}
	return n
}
