package registry

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"slices"

	"reseek/config"
	"reseek/dlq"
)

// The first byte of a prefix, or of Confluent's header, says what follows.
const (
	idMagic   = 0
	guidMagic = 1
	glueMagic = 3
)

const needsApicurioURL = "schema_registry.url must be that of Apicurio Registry, ending in /apis/ccompat/v7"

// framed is a key or a value, split into its schema's address and its payload.
type framed struct {
	address  address
	payload  []byte
	inHeader bool // the ID came from a header, and not from a prefix
	// Which message of a Protobuf file the payload holds: Confluent's indexes, or Apicurio's name. If no header says,
	// the start of the payload does.
	headerIndexes []byte
	headerMessage string
	avroEncoding  string // BINARY or JSON, if Apicurio's header says
	bytesLength   bytesLength
	typeField     string // the JSON field to put the type's name in, or empty
}

// isAvroJSON reports whether the payload is in Avro's JSON encoding. If no header of Apicurio's says, the payload
// decides: a record's binary form is never a JSON object.
func (f framed) isAvroJSON() bool {
	if f.avroEncoding != "" {
		return f.avroEncoding == "JSON"
	}
	return f.address.isApicurioID() && bytes.HasPrefix(f.payload, []byte(`{"`)) && json.Valid(f.payload)
}

// headerNames are those that serializers give the headers about one part of a record.
type headerNames struct {
	confluent                                          string
	globalID, contentID, artifactID, encoding, message string // Apicurio's
}

var (
	keyHeaders = headerNames{
		"__key_schema_id",
		"apicurio.key.globalId", "apicurio.key.contentId", "apicurio.key.artifactId", "apicurio.key.encoding", "apicurio.protobuf.type.key",
	}
	valueHeaders = headerNames{
		"__value_schema_id",
		"apicurio.value.globalId", "apicurio.value.contentId", "apicurio.value.artifactId", "apicurio.value.encoding", "apicurio.protobuf.type",
	}
)

func partOf(r *dlq.Record, part config.RecordPart) ([]byte, *headerNames) {
	if part == config.KeyPart {
		return r.Key, &keyHeaders
	}
	return r.Value, &valueHeaders
}

// IsIDHeader reports whether the named header holds the schema ID of the given part of a record.
func IsIDHeader(name string, part config.RecordPart) bool {
	_, names := partOf(&dlq.Record{}, part)
	return name == names.confluent || name == names.globalID || name == names.contentID
}

// lastHeader returns nil if there is none, or it is null.
func lastHeader(r *dlq.Record, name string) []byte {
	for _, header := range slices.Backward(r.Headers) {
		if header.Key == name {
			return header.Value
		}
	}
	return nil
}

// framing finds a schema's ID where the deserializers of one registry would.
type framing struct {
	format     config.WireFormat
	isApicurio bool
	hasContext bool // the URL names a context, so no subject is needed to find it
}

// unframe takes the ID from a header if there is one, and otherwise from the prefix. It sets inHeader even when it fails.
func (f framing) unframe(r *dlq.Record, part config.RecordPart) (framed, error) {
	data, names := partOf(r, part)
	if header := lastHeader(r, names.confluent); header != nil {
		at, indexes, ok := f.confluentAddress(header, r, part)
		if !ok {
			return framed{inHeader: true}, &Error{Cause: "the header " + names.confluent + " holds no schema's ID or GUID"}
		}
		return framed{address: at, payload: data, inHeader: true, headerIndexes: indexes}, nil
	}
	if !f.isApicurio {
		return f.fromPrefix(r, part)
	}
	kind, name := apicurioContentID, names.contentID
	if lastHeader(r, name) == nil {
		kind, name = apicurioGlobalID, names.globalID
	}
	header := lastHeader(r, name)
	switch {
	case header == nil:
		return f.fromPrefix(r, part)
	case len(header) != 8 || header[0] >= 0x80:
		return framed{inHeader: true}, &Error{Cause: "the header " + name + " holds no ID of 8 bytes"}
	}
	return framed{
		address: address{kind: kind, id: int64(binary.BigEndian.Uint64(header))}, payload: data, inHeader: true, bytesLength: lengthPresent,
		headerMessage: string(lastHeader(r, names.message)), avroEncoding: string(lastHeader(r, names.encoding)),
	}, nil
}

func (f framing) fromPrefix(r *dlq.Record, part config.RecordPart) (framed, error) {
	data, _ := partOf(r, part)
	at, payload, ok := f.confluentAddress(data, r, part)
	// Apicurio counts from 1, so a zero is the upper half of an ID of 8 bytes.
	isLong := ok && f.isApicurio && at.kind == confluentID && at.id == 0 && len(payload) >= 4
	if isLong {
		at.id = int64(binary.BigEndian.Uint32(payload))
		payload = payload[4:]
	}
	switch {
	case !ok:
		return framed{}, &Error{Cause: "not in the Schema Registry's wire format, which starts with a zero byte and a schema's ID"}
	case at.kind == confluentGUID:
	case f.format == config.ApicurioContentID:
		at = address{kind: apicurioContentID, id: at.id}
	case f.format == config.ApicurioGlobalID, isLong:
		at = address{kind: apicurioGlobalID, id: at.id}
	}
	return framed{address: at, payload: payload, bytesLength: f.lengthAfterPrefix(at)}, nil
}

// lengthAfterPrefix infers from the prefix whose serializer wrote it. Apicurio's serializers work only with Apicurio
// Registry, whereas Confluent's work with any registry.
func (f framing) lengthAfterPrefix(at address) bytesLength {
	switch {
	case at.kind == confluentGUID, f.format == config.Confluent:
		return lengthAbsent
	case at.isApicurioID(), f.format == config.ConfluentWithLength:
		return lengthPresent
	case f.isApicurio:
		return lengthUnknown
	}
	return lengthUnlikely
}

// confluentAddress reads the start of a prefix or of Confluent's header.
func (f framing) confluentAddress(b []byte, r *dlq.Record, part config.RecordPart) (at address, rest []byte, ok bool) {
	switch {
	case len(b) >= 17 && b[0] == guidMagic:
		return address{kind: confluentGUID, guid: [16]byte(b[1:])}, b[17:], true
	// IDs are signed, and a registry answers for a negative one as it would for a wrong URL.
	case len(b) < 5 || b[0] != idMagic || b[1] >= 0x80:
		return at, nil, false
	}
	at.id = int64(binary.BigEndian.Uint32(b[1:]))
	if !f.hasContext && !f.isApicurio {
		at.topic, at.part = r.ID.Partition.Topic, part
	}
	return at, b[5:], true
}

// explainUnsupported returns advice if a part seems to have a framing that this decoder cannot read, and otherwise "".
// The signs can occur by chance, so they are used only to explain a failure.
func (f framing) explainUnsupported(r *dlq.Record, part config.RecordPart) string {
	const glueHeaderBytes, gluePlain, glueZlib = 18, 0, 5
	data, names := partOf(r, part)
	has := func(name string) bool { return lastHeader(r, name) != nil }
	switch {
	case has(names.confluent):
	case has(names.globalID), has(names.contentID):
		if !f.isApicurio {
			return "its schema's ID is in a header of Apicurio's serializers; for those, " + needsApicurioURL
		}
	case has(names.artifactID):
		return "its schema is given only by the header " + names.artifactID + ", which is not supported; have the producer write a global or content ID"
	case len(data) >= glueHeaderBytes && data[0] == glueMagic && (data[1] == gluePlain || data[1] == glueZlib):
		return "it has the framing of AWS Glue Schema Registry, which is not supported; have the producer use Confluent's or Apicurio's serializers"
	case !f.isApicurio && len(data) >= 9 && bytes.HasPrefix(data, []byte{idMagic, 0, 0, 0, 0}):
		return "it seems to start with an 8-byte ID of Apicurio's serializers; for those, " + needsApicurioURL
	}
	return ""
}
