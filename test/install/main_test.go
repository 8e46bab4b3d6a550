// Package install tests what is shipped: the packages, the Dockerfile and the examples of
// deployment. The tests that build run only under make test-install.
package install

import (
	"testing"

	"reseek/test/internal/scenario"
)

func TestMain(m *testing.M) { scenario.Main(m) }
