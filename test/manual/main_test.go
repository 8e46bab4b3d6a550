// Package manual runs the commands and examples that the manual shows.
package manual

import (
	"testing"

	"reseek/test/internal/scenario"
)

func TestMain(m *testing.M) { scenario.Main(m) }
