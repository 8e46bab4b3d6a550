package partition

import (
	"testing"
)

func TestStretchesFindWhereHalfTheLimitBegins(t *testing.T) {
	var log stretches
	log.add(stretch{start: 0, end: 100, bytes: 1000}, 1000)
	if below := log.trim(2000); below != 0 {
		t.Errorf("a log under the size is at risk below %d", below)
	}
	log.add(stretch{start: 100, end: 110, bytes: 1500}, 1000)
	if below := log.trim(2000); below != 50 {
		t.Errorf("at risk below %d, want 50", below)
	}
	if below := log.trim(300); below != 108 || len(log) != 1 {
		t.Errorf("at risk below %d with %d stretches kept, want 108 and 1", below, len(log))
	}
}
