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

// address identifies a schema in the registry. An address always means the same schema, so it can be cached for ever.
type address struct {
	kind idKind
	id   int64
	guid [16]byte
	// Each of a registry's contexts has its own Confluent IDs. The registry finds the context by the subject, which is
	// made of topic and part. Both may be empty.
	topic string
	part  config.RecordPart
}

func (a address) isApicurioID() bool {
	return a.kind == apicurioGlobalID || a.kind == apicurioContentID
}

func (a address) subject() string {
	if a.topic == "" {
		return ""
	}
	return a.topic + "-" + string(a.part)
}

// key differs for each address.
func (a address) key() string { return fmt.Sprintf("%d/%d/%x/%s", a.kind, a.id, a.guid, a.subject()) }

// String returns the text that follows the word "schema" in an error. It leaves out a GUID, because what looks like one
// may be the start of a payload.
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
