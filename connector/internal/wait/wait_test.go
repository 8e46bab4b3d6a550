package wait

import (
	"testing"
	"time"
)

func TestATickIsNotPutOffByAClockThatIsSetBack(t *testing.T) {
	now := time.Now()
	next := NextTick(now, time.Second)
	if next.Sub(processStart)%time.Second != 0 || !next.After(now) || next.Sub(now) > time.Second {
		t.Errorf("after %s comes %s", now, next)
	}
	if next.String() == next.Round(0).String() {
		t.Error("it has no monotonic reading")
	}
}
