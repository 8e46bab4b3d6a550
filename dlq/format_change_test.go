package dlq

import (
	"bytes"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
)

func TestParseID(t *testing.T) {
	if id, err := ParseID("orders.v2/1/51"); err != nil || id != (Partition{"orders.v2", 1}).At(51) {
		t.Error(id, err)
	}
	for _, text := range []string{"", "orders", "orders/1", "/1/51", "orders/01/51", "orders/-1/51", "orders/1/+51", "orders/1/51/2", "orders/2147483648/0"} {
		if id, err := ParseID(text); err == nil {
			t.Errorf("%q was read as %v", text, id)
		}
	}
}

func FuzzParseID(f *testing.F) {
	f.Add("orders/1/51")
	f.Add("a/0/9223372036854775808")
	f.Fuzz(func(t *testing.T, text string) {
		if id, err := ParseID(text); err == nil && (id.String() != text || id.Offset < 0 || id.Partition.Number < 0) {
			t.Errorf("%q was read as %#v", text, id)
		}
	})
}

func TestKeysOfTheReferenceTopic(t *testing.T) {
	source := Partition{"orders", 1}
	for key, want := range map[string]*Change{
		"orders/1/51":             {Kind: ReferenceChange, Source: source, Offset: 51},
		"!claim/orders/1":         {Kind: ClaimChange, Source: source},
		"!command/orders/1/51/7":  {Kind: CommandChange, Source: source, Offset: 51, Number: 7},
		"!resolved/orders/1/51/9": {Kind: ResolutionChange, Source: source, Offset: 51, Number: 9},
		"!pause":                  {Kind: PauseChange},
		"!failure":                {Kind: FailureChange},
		"!backlog/orders/1/3/17":  {Kind: BacklogChange, Source: source, Offset: 3, Number: 17},
		"!report/orders/1":        {Kind: ReportChange, Source: source},
		"!pause/acme":             {Kind: DestinationPauseChange, Destination: "acme"},
		"!pause/":                 nil,
		"!backlog/orders/1/3":     nil,
		"!layout":                 nil,
		"!later/1/51":             nil,
		"!command/orders/1/51":    nil,
		"!command/orders/1/51/07": nil,
	} {
		got, ok := decodeChange(&kgo.Record{Key: []byte(key)})
		if ok != (want != nil) || ok && (got.Kind != want.Kind || got.Source != want.Source || got.Offset != want.Offset || got.Number != want.Number) {
			t.Errorf("%s: got %+v, %t", key, got, ok)
		}
	}
}

// Whatever is in the reference topic, an owner must be able to load it.
func FuzzControlRecords(f *testing.F) {
	edit := Command{Action: Edit, Opens: &Reference{TopicID: TopicID{1}, Copy: &Copy{Epoch: -1}}, Resolves: &Resolution{}}
	f.Add("!command/t/0/5/7", edit.Encode(), "")
	f.Add("!command/t/0/5/7", []byte(`{"v":1,"action":"redrive"}`), "")
	f.Add("!claim/t/0", Claim{Owner: "a"}.Encode(), "3")
	f.Add("!resolved/t/0/5/9", Resolution{Action: Discard}.encode(), "-1")
	f.Add("!pause", []byte(`{"v":1,"partitions":3}`), "99")
	f.Add("t/0/5", []byte(storedReference), "x")
	f.Fuzz(func(t *testing.T, key string, value []byte, epoch string) {
		const offset = 10
		ledger := NewLedger()
		if c, ok := decodeChange(&kgo.Record{Offset: offset, Key: []byte(key), Value: value, Headers: []Header{{Key: epochHeader, Value: []byte(epoch)}}}); ok {
			ledger.Apply(c)
		}
		if ledger.Epoch >= offset {
			t.Errorf("epoch %d would fence every later owner", ledger.Epoch)
		}
		for _, c := range ledger.Commands() {
			if opens := c.Action == Edit || c.Action == Redrive || c.Action == Replay; opens != (c.Opens != nil) {
				t.Errorf("%+v", c)
			}
			if again := DecodeCommand(c.Offset, c.ID, c.Encode()); !bytes.Equal(again.Encode(), c.Encode()) {
				t.Errorf("%s became %s", c.Encode(), again.Encode())
			}
		}
		if partitions, err := decodeLayout(value, 8); err == nil && (partitions < 1 || partitions > 8) {
			t.Errorf("a layout of %d partitions", partitions)
		}
		if commit := decodeCommit(1, 1, string(value)); decodeCommit(1, 1, commit.Metadata()) != commit {
			t.Errorf("commit metadata %s does not survive", commit.Metadata())
		}
		if DecodeResolution(9, value).Letter != 9 {
			t.Error("a resolution does not keep the letter in its key")
		}
	})
}
