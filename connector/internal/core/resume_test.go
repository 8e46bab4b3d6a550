package core

import (
	"errors"
	"testing"

	"reseek/dlq"
)

func TestResume(t *testing.T) {
	old, now, references := dlq.TopicID{1}, dlq.TopicID{2}, dlq.TopicID{3}
	for _, tc := range []struct {
		name    string
		commit  *dlq.Commit
		claimed dlq.TopicID
		offset  int64
		err     error
	}{
		{"from its own commit", &dlq.Commit{Offset: 50, TopicID: now, ReferenceTopicID: references}, now, 50, nil},
		{"from one that an operator set", &dlq.Commit{Offset: 50}, now, 50, nil},
		{"a new partition, from its beginning", nil, dlq.TopicID{}, 10, nil},
		{"a recreated topic whose commit went with the old one", nil, old, 0, nil},
		{"a recreated topic whose commit did not", &dlq.Commit{Offset: 50, TopicID: old, ReferenceTopicID: references}, old, 0, nil},
		{"not after its offsets expired", nil, now, 0, ErrOffsetsLost},
		{"not after its references were deleted", &dlq.Commit{Offset: 50, TopicID: now, ReferenceTopicID: old}, dlq.TopicID{}, 0, ErrReferencesLost},
	} {
		t.Run(tc.name, func(t *testing.T) {
			got, err := Resume(Evidence{
				Commit: tc.commit, Claim: dlq.Claim{TopicID: tc.claimed}, TopicID: now, ReferenceTopicID: references, LogStart: 10,
			})
			if !errors.Is(err, tc.err) || err == nil && (got.Offset != tc.offset || got.TopicID != now) {
				t.Errorf("got %+v, %v; want offset %d, %v", got, err, tc.offset, tc.err)
			}
		})
	}
}
