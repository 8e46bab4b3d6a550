package config

import (
	"errors"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"reseek/config/internal/parse"
)

// SchemaRegistry says where the schemas are, and which parts of a record are written with one.
type SchemaRegistry struct {
	URL                Secret
	Decode             []RecordPart
	WireFormat         WireFormat
	TypeField          string            // or empty, to add none
	IgnoreRules        []string          // names of data-contract rules that need not be run
	Headers            map[string]Secret // by canonical name
	Username, Password Secret
	Token              Secret
	OAuth2             OAuth2
	TLS                TLS
	Proxy              Secret // a URL, "none", or empty to follow the environment
	Timeout            time.Duration
}

// RecordPart is a record's key or its value.
type RecordPart string

// The items of schema_registry.decode.
const (
	KeyPart   RecordPart = "key"
	ValuePart RecordPart = "value"
)

// WireFormat says which kind of schema ID a key or value starts with. The zero value reads a 4-byte ID as Confluent's,
// and an 8-byte ID as Apicurio's global ID.
type WireFormat string

// The values of schema_registry.wire_format, besides auto.
const (
	Confluent           WireFormat = "confluent"
	ConfluentWithLength WireFormat = "confluent_with_length" // top-level Avro bytes have a length before them, which Confluent's serializers leave out
	ApicurioGlobalID    WireFormat = "apicurio_global_id"
	ApicurioContentID   WireFormat = "apicurio_content_id"
)

func parseWireFormat(text string) (WireFormat, error) {
	format, err := parse.OneOf("auto", Confluent, ConfluentWithLength, ApicurioGlobalID, ApicurioContentID)(text)
	if format == "auto" {
		return "", nil
	}
	return format, err
}

// Decodes reports whether there is a registry, and part is decoded with it.
func (r *SchemaRegistry) Decodes(part RecordPart) bool {
	return r.URL.IsSet() && slices.Contains(r.Decode, part)
}

func (r *SchemaRegistry) settings() []setting {
	return slices.Concat([]setting{
		secret("url", "", &r.URL, parseRegistryURL).means("URL of the [Schema Registry](mapping.md#schema-registry), starting with `http://` or `https://`."),
		list("decode", "value", &r.Decode, parse.OneOf(ValuePart, KeyPart)).means("List of what to decode: `value`, `key`, or both."),
		scalar("wire_format", "auto", &r.WireFormat, parseWireFormat).
			means("[Which kind of schema ID](mapping.md#where-the-schemas-id-is) a key or value starts with: `auto`, `confluent`, `confluent_with_length`, `apicurio_global_id` or `apicurio_content_id`."),
		scalar("type_field", "", &r.TypeField, parseTypeField).
			means("Name of a field to add to each decoded value. The field holds the [name of the value's type](mapping.md#the-types-name)."),
		list("ignore_rules", "", &r.IgnoreRules, parse.Label).
			means("Names of the [data-contract rules](mapping.md#data-contracts) to ignore. The values that they cover are sent as they are stored."),
		secrets("headers", &credentialHeaderNames, &r.Headers, parse.HeaderValue).
			means("Map of headers for every request to the registry; the values are taken literally."),
		secret("username", "", &r.Username, parse.BasicUser).means("User or API key for basic authentication."),
		secret("password", "", &r.Password, parse.Credential).means("Password or API secret for basic authentication."),
		secret("token", "", &r.Token, parse.BearerToken).means("Token to send as `Authorization: Bearer`."),
		secret("proxy", "", &r.Proxy, parse.HTTPProxy).means("[Proxy](authentication.md#proxies) for the registry."),
		scalar("timeout", "10s", &r.Timeout, parse.Duration(time.Millisecond, time.Hour)).means("Time limit for fetching one schema."),
	}, under("oauth2", r.OAuth2.httpSettings()...), r.TLS.httpSettings())
}

func parseRegistryURL(text string) (string, error) {
	if lower := strings.ToLower(text); strings.Contains(lower, ",http") || strings.Contains(lower, ", http") {
		return "", errors.New("is a list; give one URL, such as a load balancer's")
	}
	if u, err := url.Parse(text); err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || strings.ContainsAny(text, "?# ") {
		return "", errors.New("is not a registry's URL; write it like http://registry:8081, with any symbols in a password percent-encoded")
	}
	return text, nil
}

func parseTypeField(text string) (string, error) {
	if strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsGraphic(r) || strings.ContainsRune(" .|[]{}", r) }) {
		return "", errors.New("is not a plain field name; write it like _type")
	}
	return text, nil
}

// apicurioURL matches the URL of Apicurio Registry's Confluent-compatible API. The URL of its native API is derived from that.
var apicurioURL = regexp.MustCompile(`/apis/ccompat/v\d+/*$`)

// checkRegistry checks the schema_registry section at path, which may be absent.
func (l *loader) checkRegistry(r *SchemaRegistry, path []string) {
	address, on := l.firstGiven(path, "url")
	if !on {
		if l.isRefused(extend(path, "url")) {
			return
		}
		if e, typed := l.entry(extend(path, "url")); typed { // without this check, a missing variable would send every record undecoded
			l.reportMissingSecret(path, e.Origin, "is empty; give a value, or remove it")
		} else if at, ok := l.firstGiven(path); ok {
			l.reportMissingSecret(path, at, "has no effect without a registry; set schema_registry.url, or remove it")
		}
		return
	}
	if e, typed := l.entry(extend(path, "decode")); typed {
		if _, isEmptyList := e.texts(listShape); isEmptyList {
			l.problems.add(e.Origin, "leaves nothing to decode; list value, key or both, or remove schema_registry")
		}
	}
	needsApicurio := r.WireFormat == ApicurioGlobalID || r.WireFormat == ApicurioContentID
	if needsApicurio && !l.isRefused(extend(path, "url")) && !r.URL.isUnread() && !apicurioURL.MatchString(r.URL.Reveal()) {
		l.problems.add(l.origin(extend(path, "wire_format")), "needs Apicurio Registry; end schema_registry.url in /apis/ccompat/v7, or remove it")
	}
	if r.TypeField != "" && len(r.Decode) > 0 && !slices.Contains(r.Decode, ValuePart) {
		l.problems.add(l.origin(extend(path, "type_field")), "has no effect, since values are not decoded; add value to decode, or remove it")
	}
	l.checkNeeds(path, "password", "username")
	l.checkOAuth2(&r.OAuth2, extend(path, "oauth2"))
	l.checkTLSAndProxy(path, r.URL, r.Proxy, &r.TLS)

	var logins []origin
	if u, err := url.Parse(r.URL.Reveal()); err == nil && u.User != nil {
		logins = append(logins, address)
	}
	for _, key := range []string{"username", "token", "oauth2.token_url", "headers.Authorization"} {
		if at, ok := l.firstGiven(path, key); ok {
			logins = append(logins, at)
		}
	}
	if len(logins) > 1 {
		l.problems.add(logins[1], "is a second way to log in, beside %s; remove one of them", logins[0].Name)
	}
}
