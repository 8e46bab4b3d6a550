package mapping

import (
	"reseek/connector/internal/jq"
	"reseek/connector/sink"
	"reseek/dlq"
)

// input is a record as expressions see it.
type input struct {
	document  jq.Document
	variables []jq.Value // in the order of config.MappingVariables
}

func (e *expressions) parseInput(r *dlq.Record, keyJSON []byte) (in input, err error) {
	switch {
	case r.Value == nil:
	case e.settings.TextInput:
		in.document.Value = string(r.Value)
	default:
		in.document, err = jq.Parse(r.Value)
		if err != nil {
			return in, &Refusal{Result: sink.Invalid, Cause: "the value is not JSON, which mapping.input says it is", Detail: err.Error()}
		}
	}
	in.document.Size = int(r.Size())

	var key jq.Value
	switch {
	case !e.uses("$key"):
	case keyJSON != nil:
		document, err := jq.Parse(keyJSON)
		if err != nil {
			return in, &Refusal{Result: sink.Invalid, Cause: "the decoded key is not JSON", Detail: err.Error()}
		}
		key = document.Value
	default:
		key = jq.TextOrNull(r.Key)
	}
	in.variables = jq.RecordVariables(r, key, e.uses("$headers"))
	return in, nil
}

func (e *expressions) uses(variable string) bool {
	for _, x := range [...]expression{e.filter, e.value, e.key} {
		if x.program != nil && x.program.Uses(variable) {
			return true
		}
	}
	return false
}
