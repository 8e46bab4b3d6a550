package partition

import (
	"testing"
)

func TestStretchesFindWhereHalfTheLimitBegins(t *testing.T) {
	var log stretches
	log.add(stretch{start: 0, end: 100, bytes: 1000}, 1000)
	if crowded := log.trim(2000); crowded != 0 {
		t.Errorf("a log under the size is crowded below %d", crowded)
	}
	log.add(stretch{start: 100, end: 110, bytes: 1500}, 1000)
	if crowded := log.trim(2000); crowded != 50 {
		t.Errorf("crowded below %d, want 50", crowded)
	}
	if crowded := log.trim(300); crowded != 108 || len(log) != 1 {
		t.Errorf("crowded below %d with %d stretches kept, want 108 and 1", crowded, len(log))
	}
}
