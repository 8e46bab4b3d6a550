// Package demo tests reseek demo.
package demo

import (
	"testing"

	"reseek/test/internal/scenario"
)

func TestMain(m *testing.M) { scenario.Main(m) }
