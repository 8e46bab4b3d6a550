package operate

import (
	"fmt"
	"slices"
	"strings"

	"reseek/dlq"
)

// Version identifies a record as somebody saw it. Further attempts do not change the version. An edit,
// a redrive, a replay, a hold and the end of a hold do, since they could change an operator's decision.
type Version string

const heldSuffix = "-held"

func versionOf(ref *dlq.Reference) Version {
	version := fmt.Sprintf("%x-%x-%x-%x", ref.TopicID[:4], uint32(ref.LeaderEpoch), uint32(ref.Timestamp), ref.Generation)
	if ref.State == dlq.Held {
		version += heldSuffix
	}
	return Version(version)
}

// Version returns the reference's version.
func (r Reference) Version() Version { return versionOf(r.Reference) }

// Version returns the dead letter's version.
func (l DeadLetter) Version() Version { return versionOf(&l.Reference) }

const whyChanged = "edited, redriven or replayed meanwhile; look at it again"

// describeChange says how a record differs from the versions in f.Seen, or returns "" if it is one of them.
func (f *Filter) describeChange(id dlq.ID, ref *dlq.Reference) string {
	seen := f.Seen[id]
	if len(seen) == 0 {
		return ""
	}
	present := versionOf(ref)
	unheld := Version(strings.TrimSuffix(string(present), heldSuffix))
	switch {
	case slices.Contains(seen, present):
		return ""
	case slices.Contains(seen, unheld):
		return "put on hold meanwhile; look at it again"
	case slices.Contains(seen, unheld+heldSuffix):
		return "retried meanwhile, and no longer held; look at it again"
	}
	return whyChanged
}

// whyGone explains a named record that has no reference.
func (f *Filter) whyGone(id dlq.ID) string {
	if len(f.Seen[id]) > 0 {
		return "delivered, dead-lettered or discarded meanwhile"
	}
	return "no open reference matches; refs show says where the record stands"
}
