package registry

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"math"
	"net/url"
	"regexp"
	"slices"
	"strconv"

	"github.com/twmb/franz-go/pkg/sr"

	"reseek/config/reach"
)

// maxContexts bounds the requests that one lookup makes in search of a subject.
const maxContexts = 100

// noSchema has an ID that no registry has reached. Asking for it tests a URL, because only a real registry answers with
// the error code for a missing schema.
var noSchema = address{id: math.MaxInt32}

// confluentAPI is Confluent's API, which the other registries offer too.
type confluentAPI struct {
	*client
	api *sr.Client
}

func (s confluentAPI) schema(ctx context.Context, at address) (document, error) {
	if at.kind == confluentGUID {
		return s.byGUID(ctx, uuidText(at.guid[:]))
	}
	subject := at.subject()
	schema, err := s.byID(ctx, at.id, subject)
	if subject != "" && isDeclined(err) {
		return s.searchContexts(ctx, at.id, subject)
	}
	return schema, err
}

// byID fetches a schema by its ID, from the default context if subject is empty. Given a subject, Confluent's registry
// looks for the ID under that subject, first in the default context and then in the others. Last, it looks anywhere in
// the default context.
func (s confluentAPI) byID(ctx context.Context, id int64, subject string) (document, error) {
	if subject != "" {
		ctx = sr.WithParams(ctx, sr.Subject(subject))
	}
	return s.get(ctx, "/schemas/ids/"+strconv.FormatInt(id, 10), subject, hasCode(sr.ErrSchemaNotFound))
}

// searchContexts is for when the registry declines a lookup with a subject: the credentials may not read that subject,
// or the ID is not under it. The same ID can mean different schemas in different contexts. So the default context's
// schema is used only if no other context has the ID under the subject.
func (s confluentAPI) searchContexts(ctx context.Context, id int64, subject string) (document, error) {
	inDefault, err := s.byID(ctx, id, "")
	if err != nil {
		return document{}, err
	}
	names, err := s.otherContexts(ctx)
	if err != nil {
		return document{}, err
	}
	for _, name := range names {
		schema, err := s.byID(ctx, id, ":"+name+":"+subject)
		if !isDeclined(err) {
			return schema, err
		}
	}
	return inDefault, nil
}

// otherContexts returns the contexts besides the default, each with its leading dot. It returns none if the registry
// will not list them.
func (s confluentAPI) otherContexts(ctx context.Context) ([]string, error) {
	var answer []byte
	err := s.ask(ctx, s.api, "/contexts", &answer, hasCode())
	if err != nil && !isDeclined(err) {
		return nil, err
	}
	var names []string
	_ = json.Unmarshal(answer, &names) // anything else lists none
	names = slices.DeleteFunc(names, func(name string) bool { return name == "." })
	return names[:min(len(names), maxContexts)], nil
}

// byGUID fetches a schema by its GUID. Many registries have no such route, and their 404 looks like that of a wrong
// URL. A second request tells the two apart.
func (s confluentAPI) byGUID(ctx context.Context, guid string) (document, error) {
	schema, err := s.get(ctx, "/schemas/guids/"+guid, "", func(*sr.ResponseError) bool { return true })
	if !errors.Is(err, errMissing) {
		return schema, err
	}
	if _, err := s.schema(ctx, noSchema); isOutage(err) {
		return schema, err
	}
	return schema, &Error{Cause: "the schema registry has no schema with the record's GUID, or does not look up GUIDs", Detail: guid}
}

func (s confluentAPI) referenced(ctx context.Context, to schemaReference) (document, error) {
	ctx = sr.WithParams(ctx, sr.ShowDeleted) // records outlive the versions that they were written with
	path := "/subjects/" + url.PathEscape(to.subject) + "/versions/" + to.version
	return s.get(ctx, path, to.subject, hasCode(sr.ErrSubjectNotFound, sr.ErrVersionNotFound))
}

// contextPrefix starts a subject that names its context.
var contextPrefix = regexp.MustCompile(`^:\.[^:]*:`)

// schemaAnswer stands in for sr.SubjectSchema, which refuses the whole answer over a number written as "1" or 1.0.
type schemaAnswer struct {
	Subject, Schema string
	SchemaType      sr.SchemaType
	RuleSet         ruleSet
	References      []struct {
		Name, Subject string
		Version       json.RawMessage
	}
}

// get fetches a schema. subject is the one that it is known to have, if any.
func (s confluentAPI) get(ctx context.Context, path, subject string, isMissing func(*sr.ResponseError) bool) (document, error) {
	var answer schemaAnswer
	if err := s.ask(ctx, s.api, path, &answer, isMissing); err != nil {
		return document{}, err
	}
	if answer.Schema == "" {
		return document{}, s.outage(notARegistry)
	}
	schema := document{text: answer.Schema, language: language(answer.SchemaType.String()), rules: answer.RuleSet}
	// A reference that names no context is in the context of the schema that has the reference.
	inherited := cmp.Or(contextPrefix.FindString(subject), contextPrefix.FindString(answer.Subject))
	for _, reference := range answer.References {
		version, ok := reach.Integer(string(reference.Version))
		if !ok {
			return document{}, s.outage(notARegistry)
		}
		to := schemaReference{name: reference.Name, subject: reference.Subject, version: strconv.Itoa(version)}
		if !contextPrefix.MatchString(to.subject) {
			to.subject = inherited + to.subject
		}
		schema.references = append(schema.references, to)
	}
	return schema, nil
}

func hasCode(codes ...*sr.Error) func(*sr.ResponseError) bool {
	return func(answer *sr.ResponseError) bool {
		var failure struct {
			Code json.RawMessage `json:"error_code"`
		}
		_ = json.Unmarshal(answer.Raw, &failure) // anything else has no code
		code, _ := reach.Integer(string(failure.Code))
		return slices.Contains(codes, sr.ErrorForCode(code))
	}
}
