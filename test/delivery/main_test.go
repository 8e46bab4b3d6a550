// Package delivery tests a record's ordinary life: reading it, sending it in order, retrying it and dead-lettering it.
package delivery

import (
	"testing"

	"reseek/test/internal/scenario"
)

func TestMain(m *testing.M) { scenario.Main(m) }
