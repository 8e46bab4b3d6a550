package target

import (
	"time"

	"github.com/valyala/fasthttp"
)

// Ailment is what is wrong with a tenant.
type Ailment int

// The ailments. A tenant that refuses connections is sent elsewhere by its sink's settings.
const (
	None Ailment = iota
	RefusesConnections
	Hangs
	Slow
	Throttles
)

const (
	slowAnswer = 10 * time.Second
	hangTime   = 2 * time.Minute // longer than any sink waits
)

// AilmentOf returns what is wrong with a tenant.
func (s Script) AilmentOf(tenant int) Ailment {
	switch {
	case !s.SickTenants || tenant >= 80:
		return None
	case tenant >= 70:
		return Throttles
	case tenant >= 60:
		return Slow
	case tenant >= 50:
		return Hangs
	}
	return RefusesConnections
}

func (s Script) ailmentOfRecord(id int) Ailment {
	if !s.SickTenants {
		return None
	}
	return s.AilmentOf(s.Workload.Tenant(id))
}

// answerIfSick answers a request for a sick tenant, and reports whether it did. Such a record is not counted.
func (s Script) answerIfSick(ctx *fasthttp.RequestCtx) bool {
	if !s.SickTenants {
		return false
	}
	id, _, intact := s.Workload.Parse(ctx.Request.Body())
	if !intact {
		return false
	}
	switch s.ailmentOfRecord(id) {
	case Hangs:
		time.Sleep(hangTime)
		ctx.SetStatusCode(fasthttp.StatusGatewayTimeout)
	case Slow:
		time.Sleep(slowAnswer)
		ctx.SetStatusCode(fasthttp.StatusNoContent)
	case Throttles:
		ctx.SetStatusCode(fasthttp.StatusTooManyRequests)
		ctx.Response.Header.Set("Retry-After", "1")
	default:
		return false
	}
	return true
}
