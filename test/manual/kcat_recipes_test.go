package manual

import (
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"reseek/test/internal/expect"
	"reseek/test/internal/scenario"
	"reseek/test/internal/stored"
)

// A recipe is a shell block that starts with a comment, which is its title, and then runs kcat.
var recipeBlock = regexp.MustCompile("(?s)```sh\n# ([^\n]*)\n(kcat .*?)```")

func TestKcatRecipesInTheRunbookWork(t *testing.T) {
	s := scenario.Start(t, scenario.RealKafka(), scenario.Set("retry.max_attempts", "2"), scenario.Set("retry.on_exhausted", "hold"))
	s.Target.Answer("recovered", http.StatusInternalServerError, http.StatusOK)
	s.Target.Answer("held", http.StatusInternalServerError)
	s.Target.Answer("rejected", http.StatusUnprocessableEntity)
	for _, name := range []string{"recovered", "rejected", "held"} {
		s.Produce(name)
		s.AwaitCommitPast(name)
	}
	s.AwaitTombstone("recovered")
	s.AwaitReference("held", stored.Held)
	held, recovered, rejected := s.ID("held").String(), s.ID("recovered").String(), s.ID("rejected").String()
	s.Operate(0, "refs", "edit", held, "--value-file", scenario.WriteFile(t, "value", "corrected"), "--yes")
	s.Sidecar.Stop()
	s.Operate(0, "refs", "retry", held, "--yes")

	wants := map[string]struct{ has, lacks string }{
		"Open references":                {held + ` {"v":1,"state":"held"`, recovered},
		"The history of one reference":   {`"state":"retrying"`, recovered},
		"Commands waiting for an owner":  {`"action":"retry"`, `"action":"edit"`},
		"Dead letters with their values": {"rejected rejected\n", "held"},
		"Dead letters with their causes": {"reseek.id=" + rejected + " reseek.reason=rejected reseek.status=422\n", held},
		"Live copies":                    {" corrected\n", rejected},
		"The source record of an ID":     {"held held\n", "rejected"},
	}
	doc, err := os.ReadFile("../../docs/operating.md")
	s.Must(err)
	names := strings.NewReplacer("localhost:9092", strings.Join(s.Brokers, ","), "reseek.orders.", "reseek."+s.Name+".",
		"orders/1/51", held, "-t orders -p 1 -o 51", "-t "+s.Topic+" -p 0 -o 2")
	recipes := recipeBlock.FindAllStringSubmatch(string(doc), -1)
	expect.Equal(t, "recipes", len(recipes), len(wants))
	for _, recipe := range recipes {
		title, script := recipe[1], names.Replace(recipe[2])
		output, err := exec.CommandContext(s.Context(), "sh", "-ec", script).CombinedOutput()
		if want := wants[title]; err != nil || !strings.Contains(string(output), want.has) || strings.Contains(string(output), want.lacks) {
			t.Errorf("%s: want %q and not %q, got %v:\n%s", title, want.has, want.lacks, err, output)
		}
	}
}
