// Package interop runs reseek beside other people's programs, such as older releases
// of Kafka. Its tests run only under make test-interop, and there a missing program fails them.
//
// A scenario here has the in-process broker unless it asks for [scenario.OwnKafka].
package interop

import (
	"fmt"
	"os"
	"testing"

	"reseek/test/internal/scenario"
)

func TestMain(m *testing.M) {
	if os.Getenv("RESEEK_TEST_INTEROP") == "" {
		fmt.Println("skipped; run make test-interop")
		return
	}
	scenario.Main(m)
}
