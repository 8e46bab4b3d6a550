package importer

import (
	"errors"
	"regexp"
)

const fromConnect = "curl -s localhost:8083/connectors/NAME | reseek import -"

// otherForms are kinds of file that can contain a connector's config, but that only their own tools can evaluate.
var otherForms = []struct {
	sign    *regexp.Regexp
	message string
}{
	{regexp.MustCompile(`(?m)^\s*(resource\s+"[\w-]+"\s+"[\w-]+"|module\s+"[\w-]+"|locals)\s*\{`),
		"is Terraform, which import does not read; get the connector's JSON from the running cluster, as in " + fromConnect +
			", or take its config map from terraform show -json"},
	{regexp.MustCompile(`(?m)\A\s*#!/|^[^#!\n]*\b(curl|wget)(\.exe)?\s+[-"'$h\\\d]`),
		"is a shell script or a curl command, which import does not run; save just the JSON that it sends, " +
			"or get that from the running cluster, as in " + fromConnect},
	{regexp.MustCompile(`\{\{-?\s*(\.Values|\.Release|include|range|if|toYaml)\b`),
		"is a Helm template, which import does not fill in; give it the output of helm template, or the JSON, as in " + fromConnect},
}

// explainForm takes a text in which no connector was found. If the text is one of otherForms, it returns an error that
// says so, and otherwise cause.
func explainForm(text string, cause error) error {
	for _, form := range otherForms {
		if form.sign.MatchString(text) {
			return errors.New(form.message)
		}
	}
	return cause
}
