package dlq

import (
	"bytes"
	"encoding/binary"
	"errors"
	"sync/atomic"

	"github.com/cespare/xxhash/v2"
)

// Some brokers give topics no ID. Each topic then gets an ID that is made from its name, so that other code need not care.
// Such an ID stays the same when its topic is recreated, and only a [Trail] can notice the recreation.

const fromNamePrefix = "by-name:"

func idFromName(topic string) (id TopicID) {
	copy(id[:], fromNamePrefix)
	binary.BigEndian.PutUint64(id[len(fromNamePrefix):], xxhash.Sum64String(topic))
	return id
}

// IsStandIn reports whether id was made from a topic's name, and not by Kafka.
func (id TopicID) IsStandIn() bool { return bytes.HasPrefix(id[:], []byte(fromNamePrefix)) }

// idKind is the kind of topic ID that a Cluster uses.
type idKind = int32

const (
	undecidedIDs idKind = iota
	kafkaIDs
	idsFromNames
)

// topicIDs keeps to the kind of ID that it first meets. During a cluster's upgrade some brokers give IDs and others do not,
// and a topic whose ID changed would look as if it had been recreated.
type topicIDs struct{ kind atomic.Int32 }

var errNoTopicID = errors.New("this broker gives it no ID, though another did; finish the cluster's upgrade")

// choose returns the ID to use for a topic that a broker has described with the given ID. The first call decides the kind.
func (t *topicIDs) choose(topic string, given TopicID) (TopicID, error) {
	hasID := given != TopicID{}
	if hasID {
		t.kind.CompareAndSwap(undecidedIDs, kafkaIDs)
	} else {
		t.kind.CompareAndSwap(undecidedIDs, idsFromNames)
	}
	switch {
	case t.kind.Load() == idsFromNames:
		return idFromName(topic), nil
	case !hasID:
		return given, errNoTopicID
	}
	return given, nil
}

// check refuses an ID that a connector stored while it used the other kind.
func (t *topicIDs) check(stored TopicID) error {
	switch kind := t.kind.Load(); {
	case kind == kafkaIDs && stored.IsStandIn():
		return NeedsOperatorf("the connector was first run without topic IDs, which the brokers now give, " +
			"so it would take its topics for recreated; set kafka.topic_ids: off")
	case kind == idsFromNames && stored != TopicID{} && !stored.IsStandIn():
		return NeedsOperatorf("the connector was first run with topic IDs, so without them it would take its topics " +
			"for recreated; set kafka.topic_ids: auto, and see that every broker gives them")
	}
	return nil
}

// WithoutTopicIDs is the warning for a connector whose topic IDs are made from names. It is for reseek's own use.
const WithoutTopicIDs = "topics are told apart by name alone, since the brokers give no topic IDs or kafka.topic_ids is off, " +
	"so a recreated source topic may stop the connector, and one of reseek's own that is recreated at once can go unnoticed; " +
	"stop the connector before you delete a topic"
