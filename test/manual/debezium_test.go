package manual

import (
	"path/filepath"
	"testing"

	"reseek/test/internal/debezium"
	"reseek/test/internal/scenario"
)

var debeziumRecipe = filepath.Join(examples, "debezium.yaml")

// The events are those of Debezium 3.7.1 on PostgreSQL 15. To capture them again:
//
//	RESEEK_TEST_INTEROP=1 go test ./test/interop -run Debezium -keep-events
func TestTheDebeziumRecipeCopiesATableFromKeptEvents(t *testing.T) {
	t.Parallel()
	for _, file := range debezium.EventFiles {
		t.Run(file, func(t *testing.T) {
			debezium.ExpectRecipeCopiesTheTable(t, scenario.New(t), debeziumRecipe, filepath.Join("../testdata/debezium", file))
		})
	}
}
