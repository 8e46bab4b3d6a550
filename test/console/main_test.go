// Package console tests the console in a browser, and the API behind it.
package console

import (
	"testing"

	"reseek/test/internal/scenario"
)

func TestMain(m *testing.M) { scenario.Main(m) }
