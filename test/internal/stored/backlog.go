package stored

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"
	"github.com/twmb/franz-go/pkg/kgo"

	"reseek/test/internal/record"
)

// Selector picks the records of one destination, or of one key within it. The zero value picks all.
type Selector struct {
	Destination string `json:"destination"`
	KeyHash     string `json:"key_hash"`
}

// KeyHash returns a key's hash as it is stored, or "" for a null key.
func KeyHash(key []byte) string {
	if key == nil {
		return ""
	}
	return fmt.Sprintf("%016x", max(xxhash.Sum64(key), 1))
}

// Picks reports whether s picks a record with this destination and key.
func (s Selector) Picks(destination string, key []byte) bool {
	return s == Selector{} || s.Destination == destination && (s.KeyHash == "" || s.KeyHash == KeyHash(key))
}

// Backlog marks records of one partition as waiting: those that its selector picks, from an offset on.
type Backlog struct {
	Partition record.Partition `json:"-"`
	Serial    int64            `json:"-"`
	Epoch     int64            `json:"-"` // of the owner that wrote it
	Raw       *kgo.Record      `json:"-"`

	Selector
	Version       int    `json:"v"`
	From          int64  `json:"from"`
	Through       int64  `json:"through"`
	DestinationBy string `json:"destination_by"`
	Ordering      string `json:"ordering"`
}

// Covers reports whether r waits in the backlog.
func (b Backlog) Covers(r record.Record) bool {
	return r.ID.Partition == b.Partition && r.ID.Offset >= b.From && b.Picks(r.Destination(b.DestinationBy), r.Key)
}

func (b Backlog) String() string { return fmt.Sprintf("%s %s", b.Raw.Key, b.Raw.Value) }

// ParseBacklog reads one record of a reference topic. It reports false for all but a backlog that can be read.
func ParseBacklog(r *kgo.Record) (Backlog, bool) {
	rest, isBacklog := strings.CutPrefix(string(r.Key), "!backlog/")
	slash := strings.LastIndex(rest, "/")
	if !isBacklog || slash < 0 {
		return Backlog{}, false
	}
	id, idErr := record.ParseID(rest[:slash])
	epoch, epochErr := strconv.ParseInt(rest[slash+1:], 10, 64)
	b := Backlog{Partition: id.Partition, Serial: id.Offset, Epoch: epoch, Raw: r}
	jsonErr := json.Unmarshal(r.Value, &b)
	return b, idErr == nil && epochErr == nil && jsonErr == nil && b.Selector != Selector{}
}

// OpenBacklogs reads a reference topic, and returns each open backlog as its latest owner wrote it.
func OpenBacklogs(records []*kgo.Record) []Backlog {
	live := map[string]Backlog{}
	claimed := map[string]int64{} // the highest epoch, by topic/partition
	for _, r := range records {
		if len(r.Key) == 0 || r.Key[0] != '!' {
			continue
		}
		key := string(r.Key)
		if partition, isClaim := strings.CutPrefix(key, "!claim/"); isClaim {
			text, _ := header(r, "reseek.epoch")
			epoch, _ := strconv.ParseInt(text, 10, 64)
			claimed[partition] = max(claimed[partition], epoch)
		}
		if r.Value == nil {
			delete(live, key)
		}
		// A late write by a former owner is ignored.
		if b, ok := ParseBacklog(r); ok && b.Epoch >= claimed[b.Partition.String()] {
			live[key] = b
		}
	}

	newestFirst := slices.SortedFunc(maps.Values(live), func(a, b Backlog) int {
		return cmp.Or(cmp.Compare(b.Epoch, a.Epoch), cmp.Compare(b.Serial, a.Serial))
	})
	var open []Backlog
	for _, b := range newestFirst {
		same := func(other Backlog) bool { return other.Partition == b.Partition && other.Selector == b.Selector }
		if !slices.ContainsFunc(open, same) {
			open = append(open, b)
		}
	}
	return open
}
