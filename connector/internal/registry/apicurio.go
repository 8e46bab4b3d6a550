package registry

import (
	"cmp"
	"context"
	"encoding/json"
	"net/url"
	"regexp"
	"slices"
	"strconv"

	"github.com/twmb/franz-go/pkg/sr"
)

// compatibilityPath matches the end of the URL at which Apicurio Registry offers Confluent's API. Apicurio's own API is
// at apicurioPath, under the same base URL.
var compatibilityPath = regexp.MustCompile(`/apis/ccompat/v\d+/*$`)

const apicurioPath = "/apis/registry/v2"

// apicurioAPI is Apicurio Registry's own API. Its Confluent-compatible API cannot serve the IDs that Apicurio's
// serializers write. That API knows only global IDs or only content IDs, as the server is set up, and the same number
// can be an ID of both kinds.
type apicurioAPI struct {
	*client
	api *sr.Client
}

func (s apicurioAPI) schema(ctx context.Context, at address) (document, error) {
	ids := "/ids/globalIds/"
	if at.kind == apicurioContentID {
		ids = "/ids/contentIds/"
	}
	return s.get(ctx, ids+strconv.FormatInt(at.id, 10))
}

func (s apicurioAPI) referenced(ctx context.Context, to schemaReference) (document, error) {
	group := cmp.Or(to.group, "default")
	return s.get(ctx, "/groups/"+url.PathEscape(group)+"/artifacts/"+url.PathEscape(to.subject)+"/versions/"+url.PathEscape(to.version))
}

func (s apicurioAPI) get(ctx context.Context, path string) (document, error) {
	var text []byte
	if err := s.ask(ctx, s.api, path, &text, isApicurioNotFound); err != nil {
		return document{}, err
	}
	var references []struct{ Name, GroupID, ArtifactID, Version string }
	if err := s.ask(ctx, s.api, path+"/references", &references, isApicurioNotFound); err != nil {
		return document{}, err
	}
	schema := document{text: string(text), language: languageOf(string(text))}
	for _, r := range references {
		schema.references = append(schema.references, schemaReference{name: r.Name, group: r.GroupID, subject: r.ArtifactID, version: r.Version})
	}
	return schema, nil
}

// isApicurioNotFound goes by the error's name, since a wrong path has the same code.
func isApicurioNotFound(answer *sr.ResponseError) bool {
	var failure struct{ Name string }
	_ = json.Unmarshal(answer.Raw, &failure) // anything else has no name
	return slices.Contains([]string{"ArtifactNotFoundException", "ContentNotFoundException", "GroupNotFoundException", "VersionNotFoundException"}, failure.Name)
}
