package memory

import (
	"math"
	"testing"

	"reseek/config"
)

func TestLimit(t *testing.T) {
	const mib, none = 1 << 20, math.MaxInt64 >> 20
	for name, tc := range map[string]struct{ budget, live, container, want int64 }{
		"the budget, while it is enough":        {90, 40, none, 90},
		"room above what is live":               {90, 80, none, 112},
		"the usual room, far beyond the budget": {90, 300, none, 612},
		"more room, as the budget is left":      {90, 120, none, 192},
		"a container leaves room for code":      {900, 40, 200, 148},
		"a container is not outgrown":           {90, 200, 200, 148},
		"a tiny container keeps half":           {90, 10, 40, 20},
	} {
		if got := memoryLimit(tc.budget*mib, tc.live*mib, tc.container*mib) / mib; got != tc.want {
			t.Errorf("%s: got %d MiB, want %d", name, got, tc.want)
		}
	}
}

func TestGrowth(t *testing.T) {
	for _, tc := range []struct {
		live, rate int64
		want       int
	}{{3, 100, 100}, {12, 100, 400}, {32, 100, 200}, {200, 100, 100}, {32, 4, 50}, {32, 0, 25}} {
		if got := gcPercent(tc.live<<20, tc.rate<<20); got != tc.want {
			t.Errorf("%d MiB, and %d more a second: got %d%%, want %d", tc.live, tc.rate, got, tc.want)
		}
	}
}

func TestTheDefaultsFitIn128MiB(t *testing.T) {
	const prefix = "RESEEK_CONNECTORS__A__"
	cfg, err := config.Load("", []string{"RESEEK_KAFKA__BROKERS=localhost", prefix + "TOPICS=a", prefix + "HTTP__URL=http://localhost"})
	if err != nil {
		t.Fatal(err)
	}
	if got := worstCase([]*config.Connector{&cfg.Connectors[0]}); got > 128<<20 {
		t.Errorf("they take %d MiB", got>>20)
	}
}

func TestDestinationsAddToTheBudget(t *testing.T) {
	plain := config.Connector{MaxBufferBytes: 32 << 20, Concurrency: 64}
	withDestinations := config.Connector{MaxBufferBytes: 32 << 20, Concurrency: 64}
	withDestinations.Destinations.By = "{header.tenant}"
	if added := budget([]*config.Connector{&withDestinations}) - budget([]*config.Connector{&plain}); added != 40<<20 {
		t.Errorf("they add %d MiB, and the manual says 40", added>>20)
	}
}
