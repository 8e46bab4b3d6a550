// Package auth tests logins to the target and to Kafka, TLS, proxies, and that no secret is shown.
package auth

import (
	"testing"

	"reseek/test/internal/scenario"
)

func TestMain(m *testing.M) { scenario.Main(m) }
