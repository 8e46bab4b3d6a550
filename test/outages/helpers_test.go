package outages

import (
	"net/http"

	"reseek/test/internal/target"
)

func throttledFor(retryAfter string) target.Reply {
	return target.Reply{Status: http.StatusTooManyRequests, Header: http.Header{"Retry-After": {retryAfter}}}
}
