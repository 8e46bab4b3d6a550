package dlq

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/kgo"
)

// The files of testdata are what released binaries stored, and must never be edited. Each record is read
// twice: by this package, and by the test from the names in docs/formats.md. The two must agree on every field.

type fixtureSet struct {
	TopicIDs                   map[string]string `json:"topic_ids"`
	Source, References, Copies []fixture
	DeadLetters                []fixture `json:"dead_letters"`
	Commits                    []struct{ Metadata string }
}

type fixture struct {
	Offset, Timestamp int64
	Key, Value        *string
	Headers           [][2]*string
}

func (f fixture) record() *kgo.Record {
	raw := func(text *string) []byte {
		if text == nil {
			return nil
		}
		return []byte(*text)
	}
	r := &kgo.Record{Offset: f.Offset, Timestamp: time.UnixMilli(f.Timestamp), Key: raw(f.Key), Value: raw(f.Value)}
	for _, h := range f.Headers {
		r.Headers = append(r.Headers, Header{Key: *h[0], Value: raw(h[1])})
	}
	return r
}

// opener compares the two readings of one set.
type opener struct {
	*testing.T
	fixtureSet
	seen map[string]bool // "kind field", for each field that had a value
}

// required lists, by the folder of a format version, the fields that each of its sets must give a value, as "kind: field field".
type required map[string][]string

func eachFixtureSet(t *testing.T, open func(*opener), mustHave required) {
	paths, _ := filepath.Glob("testdata/v*/*.json")
	if len(paths) == 0 {
		t.Fatal("there are no fixtures")
	}
	for _, path := range paths {
		t.Run(path, func(t *testing.T) {
			o := &opener{T: t, seen: map[string]bool{}}
			text, err := os.ReadFile(path)
			if err := errors.Join(err, json.Unmarshal(text, &o.fixtureSet)); err != nil {
				t.Fatal(err)
			}
			open(o)
			for _, line := range mustHave[filepath.Base(filepath.Dir(path))] {
				kind, fields, _ := strings.Cut(line, ": ")
				for field := range strings.FieldsSeq(fields) {
					if !o.seen[kind+" "+field] {
						t.Errorf("no %s has a value for %s", kind, field)
					}
				}
			}
		})
	}
}

// fields is what this package read, by stored name.
type fields map[string]any

func (o *opener) compare(kind string, stored map[string]string, read fields) {
	o.Helper()
	for name, value := range read {
		text := fmt.Sprint(value)
		if at, ok := value.(Time); ok && at != 0 {
			text = at.Std().Format(time.RFC3339Nano)
		}
		want, present := stored[name]
		if zero := text == "" || text == "0" || text == "false"; text != want && (present || !zero) {
			o.Errorf("%s %s: read %q from %v", kind, name, text, stored)
		} else if !zero {
			o.seen[kind+" "+name] = true
		}
	}
	for name := range stored {
		if _, known := read[name]; !known && name != "v" {
			o.Errorf("%s %s is not read", kind, name)
		}
	}
}

// members returns a JSON object's members as text.
func (o *opener) members(value []byte) map[string]string {
	o.Helper()
	var raw map[string]json.RawMessage
	if err := json.Unmarshal(value, &raw); err != nil {
		o.Fatalf("%s: %v", value, err)
	}
	members := map[string]string{}
	for name, value := range raw {
		text := string(value)
		_ = json.Unmarshal(value, &text) // only a string changes
		members[name] = text
	}
	return members
}

// nested removes a member that is an object, and returns it.
func nested(members map[string]string, name string) (value []byte, ok bool) {
	text, ok := members[name]
	delete(members, name)
	return []byte(text), ok
}

func (o *opener) original(offset int64) *kgo.Record {
	o.Helper()
	for _, f := range o.Source {
		if f.Offset == offset {
			return f.record()
		}
	}
	o.Fatalf("the source lacks offset %d", offset)
	return nil
}

func (o *opener) same(what string, got, want any) {
	o.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		o.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func (o *opener) reference(value []byte, r Reference) {
	stored := o.members(value)
	if value, ok := nested(stored, "copy"); ok {
		o.compare("copy", o.members(value), fields{"partition": r.Copy.Partition, "offset": r.Copy.Offset, "epoch": r.Copy.Epoch, "bytes": r.Copy.Bytes})
	}
	if value, ok := nested(stored, "pace"); ok {
		o.compare("pace", o.members(value), fields{"interval_us": r.Pace.Interval, "from": r.Pace.From})
	}
	o.compare("reference", stored, fields{
		"state": r.State, "attempts": r.Attempts, "failures": r.Failures, "next": r.Next, "status": r.Status, "error": r.Error,
		"reason": r.Reason, "last_try_below": r.LastTryBelow, "first_failed": r.FirstFailed, "opened": r.Opened,
		"generation": r.Generation, "place": r.Place, "topic_id": r.TopicID, "leader_epoch": r.LeaderEpoch,
		"timestamp": int64(r.Timestamp), "key_hash": hashText(r.KeyHash), "null_value": r.Null,
		"destination": r.Destination, "destination_by": r.DestinationBy,
	})
	o.seen["state "+r.State.String()] = true
	o.same("the reference, rewritten", o.members(r.Encode()), o.members(value))
}

func hashText(hash uint64) string {
	if hash == 0 {
		return ""
	}
	return fmt.Sprintf("%016x", hash)
}

func (o *opener) backlog(value []byte, ledger *Ledger) {
	open, err := ledger.Backlogs()
	if err != nil || len(open) != 1 {
		o.Fatalf("%s is read as %v: %v", value, open, err)
	}
	b := open[0]
	o.compare("backlog", o.members(value), fields{
		"destination": b.Destination, "key_hash": hashText(b.KeyHash), "from": b.From, "through": b.Through, "opened": b.Opened,
		"timestamp": int64(b.Timestamp), "topic_id": b.TopicID, "leader_epoch": b.LeaderEpoch,
		"destination_by": b.DestinationBy, "ordering": b.Ordering,
	})
	o.same("the backlog, rewritten", o.members(b.encode()), o.members(value))
}

func (o *opener) report(value []byte, r *Report) {
	stored := o.members(value)
	list, _ := nested(stored, "destinations")
	var conditions []json.RawMessage
	if err := json.Unmarshal(list, &conditions); err != nil || r == nil || len(conditions) != len(r.Destinations) {
		o.Fatalf("%s is read as %+v: %v", value, r, err)
	}
	for i, d := range r.Destinations {
		o.compare("condition", o.members(conditions[i]), fields{"name": d.Name, "state": d.State, "since": d.Since, "cause": d.Cause})
	}
	o.compare("report", stored, fields{"at": r.At, "more": r.More})
}

func (o *opener) resolution(value []byte, r Resolution) {
	o.compare("resolution", o.members(value), fields{
		"action": r.Action, "by": r.By, "at": r.At, "letter": r.Letter, "topic_id": r.TopicID, "partition": r.Partition, "offset": r.Offset,
		"token": r.Token, "edited": r.Edited, "restated": r.Restated,
	})
	var letter DeadLetter
	letter.decode(o.DeadLetters[r.Offset].record())
	o.same("the letter that is resolved", letter.Letter(), r.Letter)
}

func (o *opener) command(c Change) {
	command, stored := DecodeCommand(c.Offset, c.Number, c.Value), o.members(c.Value)
	if value, ok := nested(stored, "opens"); ok {
		o.reference(value, *command.Opens)
	}
	if value, ok := nested(stored, "resolves"); ok {
		o.resolution(value, *command.Resolves)
	}
	o.compare("command", stored, fields{
		"timestamp": int64(command.Timestamp),
		"action":    command.Action, "by": command.By, "at": command.At,
		"topic_id": command.TopicID, "leader_epoch": command.LeaderEpoch, "generation": command.Generation,
		"destination": command.Backlog.Destination, "key_hash": hashText(command.Backlog.KeyHash),
	})
	o.seen["action "+string(command.Action)] = true
}

func (o *opener) change(r *kgo.Record) {
	c, ok := decodeChange(r)
	id := c.Source.At(c.Offset)
	key := map[ChangeKind]string{
		ReferenceChange: id.String(), ClaimChange: "!claim/" + c.Source.String(), PauseChange: "!pause", FailureChange: "!failure",
		CommandChange: fmt.Sprintf("!command/%s/%d", id, c.Number), ResolutionChange: fmt.Sprintf("!resolved/%s/%d", id, c.Number),
		BacklogChange: fmt.Sprintf("!backlog/%s/%d", id, c.Number), ReportChange: "!report/" + c.Source.String(),
		DestinationPauseChange: "!pause/" + c.Destination, ActivityChange: "!activity", StaleConfigChange: "!config",
	}[c.Kind]
	if !ok || key != string(r.Key) {
		o.Fatalf("key %s is read as %s", r.Key, key)
	}
	headers := map[string]string{"reseek.epoch": strconv.Itoa(NoEpoch)}
	for _, h := range r.Headers {
		headers[h.Key] = string(h.Value)
	}
	o.compare("header", headers, fields{"reseek.epoch": c.Epoch, "reseek.result": c.Result, "reseek.by": c.By, "reseek.outcome": string(c.Outcome)})
	if c.Outcome != nil {
		outcome, err := DecodeOutcome(nil, c.Outcome)
		o.same("the outcome, rewritten", []any{string(outcome.Encode()), outcome.ID, err}, []any{string(c.Outcome), id, nil})
	}

	ledger := NewLedger()
	ledger.Apply(c)
	switch {
	case c.Value == nil:
		kind, _, _ := strings.Cut(key, "/")
		o.seen["tombstone "+kind] = true
	case c.Kind == ReferenceChange:
		ref, original := ledger.Open[c.Offset], o.original(c.Offset)
		o.reference(c.Value, *ref)
		o.same("the hash of the key", []uint64{ref.KeyHash, HashKey(original.Key)}, []uint64{xxhash.Sum64(original.Key), ref.KeyHash})
	case c.Kind == ClaimChange:
		o.compare("claim", o.members(c.Value), fields{
			"owner": ledger.Claim.Owner, "topic_id": ledger.Claim.TopicID, "content_keys": contentKeysText(ledger.Claim.ContentKeys),
		})
	case c.Kind == CommandChange:
		o.command(c)
	case c.Kind == ResolutionChange:
		o.resolution(c.Value, DecodeResolution(c.Number, c.Value))
	case c.Kind == BacklogChange:
		o.backlog(c.Value, ledger)
	case c.Kind == ActivityChange:
		a := DecodeActivity(c.Value)
		o.compare(key, o.members(c.Value), fields{
			"token": a.Token, "action": a.Action, "by": a.By, "at": a.At, "done": a.Done, "count": a.Count, "ended": a.Ended,
		})
	case c.Kind == StaleConfigChange:
		s := DecodeStaleConfig(c.Value)
		o.compare(key, o.members(c.Value), fields{"by": s.By, "at": s.At, "since": s.Since, "error": s.Error, "needs_restart": s.NeedsRestart, "ended": s.Ended})
	case c.Kind == ReportChange:
		o.report(c.Value, ledger.Report)
	case c.Kind == DestinationPauseChange:
		notice := ledger.PausedDestinations[c.Destination]
		o.compare("!pause/name", o.members(c.Value), fields{"by": notice.By, "at": notice.At})
	default:
		notice := DecodeNotice(c.Value)
		o.compare(key, o.members(c.Value), fields{"by": notice.By, "at": notice.At, "error": notice.Error})
	}
}

func TestFixturesOfReferencesAndControlRecords(t *testing.T) {
	eachFixtureSet(t, func(o *opener) {
		for _, f := range o.References {
			switch r := f.record(); string(r.Key) {
			case layoutKey:
				partitions, _ := decodeLayout(r.Value, 1)
				o.compare("!layout", o.members(r.Value), fields{"partitions": partitions})
			case epochKey:
				o.compare("!epoch", o.members(r.Value), nil)
			default:
				o.change(r)
			}
		}
	}, required{"v1": {
		"reference: attempts failures next status error reason last_try_below first_failed opened generation place topic_id timestamp key_hash null_value",
		"state: waiting retrying held", "copy: offset epoch bytes", "header: reseek.epoch reseek.result reseek.by",
		"!layout: partitions", "claim: owner topic_id", "!pause: by at", "!failure: by at error",
		"command: by at topic_id", "action: retry hold discard edit redrive replay", "resolution: action by at letter topic_id offset",
		"tombstone: !command !pause !failure",
	}, "v2": {
		"reference: destination destination_by", "backlog: destination key_hash from through opened timestamp topic_id destination_by ordering",
		"report: at", "condition: name state since cause", "!pause/name: by at", "command: destination key_hash", "action: discard_backlog",
		"tombstone: !backlog !pause",
	}})
}

func TestFixturesOfDeadLetters(t *testing.T) {
	eachFixtureSet(t, func(o *opener) {
		for _, f := range o.DeadLetters {
			var d DeadLetter
			r := f.record()
			if !d.decode(r) {
				o.Fatalf("the dead letter at %d is not recognised", f.Offset)
			}
			ref, stored := d.Reference, map[string]string{}
			for _, h := range r.Headers {
				if name, ok := strings.CutPrefix(h.Key, "reseek."); ok {
					stored[name] = string(h.Value)
				} else if h.Key == "__connect.errors.exception.message" {
					stored["message"] = string(h.Value)
				}
			}
			read := fields{
				"id": d.ID, "reason": ref.Reason, "attempts": ref.Attempts, "status": ref.Status, "timestamp": int64(ref.Timestamp),
				"generation": ref.Generation, "topic_id": ref.TopicID, "leader_epoch": ref.LeaderEpoch, "original_headers": 0, "message": ref.Error,
				"destination": ref.Destination,
			}
			switch {
			case ref.Reason == Lost:
				read["last_offset"], read["key_hash"] = d.LastOffset, hashText(ref.KeyHash)
			case d.Record == nil:
				read["payload"] = "omitted"
			default:
				read["original_headers"] = len(d.Record.Headers)
				original := o.original(d.ID.Offset)
				o.same("the payload", []any{d.Record.Key, d.Record.Value, d.Record.Headers}, []any{original.Key, original.Value, original.Headers})
			}
			o.compare("dead letter", stored, read)
			o.seen["reason "+ref.Reason.String()] = true
		}
	}, required{
		"v1": {"dead letter: id attempts status timestamp last_offset payload topic_id original_headers message", "reason: rejected exhausted lost"},
		"v2": {"dead letter: destination key_hash generation", "reason: rejected lost"},
	})
}

func TestFixturesOfCopies(t *testing.T) {
	eachFixtureSet(t, func(o *opener) {
		for _, f := range o.References {
			c, ok := decodeChange(f.record())
			ref, _ := DecodeReference(c.Value)
			if !ok || c.Kind != ReferenceChange || ref.Copy == nil {
				continue
			}
			stored, original := o.Copies[ref.Copy.Offset].record(), o.original(c.Offset)
			r := decodeCopy(stored, c.Source.At(c.Offset), &Want{Copy: ref.Copy})
			if r == nil {
				o.Fatalf("%s is not taken for the copy of %s", stored.Key, *f.Key)
			}
			if ref.Copy.ByOperator() {
				original.Value = stored.Value // perhaps edited
			}
			o.same("the payload", []any{r.Key, r.Value, append([]Header(nil), r.Headers...)}, []any{original.Key, original.Value, original.Headers})
			o.compare("copy", o.members(stored.Headers[0].Value), fields{"null_value": r.Value == nil})
			o.seen[fmt.Sprint("by_operator ", ref.Copy.ByOperator())] = true
		}
	}, required{"v1": {"copy: null_value", "by_operator: true false"}})
}

func TestFixturesOfCommits(t *testing.T) {
	eachFixtureSet(t, func(o *opener) {
		for _, stored := range o.Commits {
			c := decodeCommit(0, 0, stored.Metadata)
			written := c.ReferenceTopicID
			if c.Backlogs {
				o.same("the reference topic", c.ReferenceTopicID.String(), o.TopicIDs["references"])
				written = inverted(written)
			}
			o.compare("commit", o.members([]byte(stored.Metadata)), fields{
				"topic_id": c.TopicID, "reference_topic_id": written, "set_by": c.SetBy, "backlogs": c.Backlogs,
				"state": c.Condition.State, "cause": c.Condition.Cause, "since": c.Condition.Since,
				"delivered": c.Delivered, "reported": c.Reported, "trail": trailText(c.Trail), "content_keys": contentKeysText(c.ContentKeys),
			})
		}
	}, required{"v1": {"commit: topic_id reference_topic_id set_by state since"}, "v2": {"commit: backlogs cause"}})
}

func contentKeysText(keys ContentKeys) string {
	if !keys.Decided() {
		return ""
	}
	text, _ := json.Marshal(keys)
	return string(text)
}

func trailText(trail Trail) string {
	if trail == (Trail{}) {
		return ""
	}
	text, _ := trail.MarshalText()
	return string(text)
}
