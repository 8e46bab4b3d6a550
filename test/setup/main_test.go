// Package setup tests the config, its reload, and the commands check and import.
package setup

import (
	"testing"

	"reseek/test/internal/scenario"
)

func TestMain(m *testing.M) { scenario.Main(m) }
