package monitoring

import (
	"net/http"
	"strings"
	"testing"

	"reseek/test/internal/expect"
	"reseek/test/internal/scenario"
)

func TestProfilesAreServedOnlyWhenAskedFor(t *testing.T) {
	t.Parallel()
	for setting, status := range map[string]int{"": http.StatusNotFound, "true": http.StatusOK} {
		t.Run("profiling "+setting, func(t *testing.T) {
			s := scenario.New(t)
			s.Global["admin.listen"], s.Global["admin.profiling"] = "127.0.0.1:0", setting
			s.Sidecar.Start()
			page := s.Sidecar.AdminServer().Expect(status, http.MethodGet, "/debug/pprof/goroutine?debug=1")
			expect.Equal(t, "it shows stacks", strings.Contains(page, "reseek/"), status == http.StatusOK)
		})
	}
}
