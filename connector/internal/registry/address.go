package registry

import (
	"fmt"
	"strconv"

	"reseek/config"
)

// idKind is one of the ways in which registries number their schemas.
type idKind uint8

const (
	confluentID idKind = iota
	confluentGUID
	apicurioGlobalID
	apicurioContentID
)

// address is all that it takes to ask for a schema. It never comes to mean another.
type address struct {
	kind idKind
	id   int64
	guid [16]byte
	// Each of a registry's contexts has its own Confluent IDs. The registry tells
	// the context from the subject, which is made of these. Both may be empty.
	topic string
	part  config.RecordPart
}

func (a address) isApicurios() bool { return a.kind == apicurioGlobalID || a.kind == apicurioContentID }

func (a address) subject() string {
	if a.topic == "" {
		return ""
	}
	return a.topic + "-" + string(a.part)
}

// key differs for each address.
func (a address) key() string { return fmt.Sprintf("%d/%d/%x/%s", a.kind, a.id, a.guid, a.subject()) }

// String follows the word "schema" in a cause. It leaves out a GUID, which can be any payload's first bytes.
func (a address) String() string {
	id := strconv.FormatInt(a.id, 10)
	switch a.kind {
	case confluentGUID:
		return "with the record's GUID"
	case apicurioGlobalID:
		return "with global ID " + id
	case apicurioContentID:
		return "with content ID " + id
	default:
		return id
	}
}

func uuidText(b []byte) string {
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}
