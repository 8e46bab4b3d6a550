package importer

import (
	"fmt"
	"maps"
)

// kind is a connector that can be imported.
type kind struct {
	title             string
	class             string
	urlKey            string
	defaults          map[string]string
	translate         func(*draft)
	cloud             bool // Confluent Cloud runs it
	v2                bool
	mayForwardHeaders bool // it may have sent the record's headers to the target
}

// variant returns k under another title, and with some other defaults.
func (k kind) variant(title string, defaults map[string]string) kind {
	k.title = title
	k.defaults = maps.Clone(k.defaults)
	maps.Copy(k.defaults, defaults)
	return k
}

func kindOf(s source) (*kind, error) {
	class := s.settings[classKey]
	// Connect also takes a class's short name, which Aiven's and Confluent's share, and which Confluent Cloud uses too.
	short := class == "HttpSinkConnector" || class == "HttpSink"
	switch {
	case class == aiven.class, short && s.settings[aiven.urlKey] != "":
		return &aiven, nil
	case short && s.isFromCloud():
		return &cloudV1, nil
	case class == confluent.class, short && s.settings[confluent.urlKey] != "":
		return &confluent, nil
	case class == "HttpSinkV2":
		return &cloudV2, nil
	case class == confluentV2.class, class == "GenericHttpSinkConnector":
		return &confluentV2, nil
	}
	what := "has another connector.class"
	switch {
	case class == "":
		what = "has no connector.class"
	case className.MatchString(class):
		what = "is of class " + class
	}
	return nil, fmt.Errorf("%s; reseek imports only Aiven's and Confluent's HTTP sinks, so write its config by hand from docs/configuration.md", what)
}

// parts returns a source for each connector that s becomes, with its keys named as Confluent's V1 names them.
func (k *kind) parts(s source) ([]source, error) {
	if k.cloud {
		s = withCloudKeysRenamed(s)
	}
	if k.v2 {
		return splitAPIs(s)
	}
	return []source{s}, nil
}
