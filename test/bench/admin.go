package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
)

const profilingVariable = "RESEEK_ADMIN__PROFILING"

var client = &http.Client{Timeout: stallTimeout, Transport: &http.Transport{DisableCompression: true}}

func get(ctx context.Context, url string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answered %s", url, response.Status)
	}
	return io.ReadAll(io.LimitReader(response.Body, 64<<20))
}

// metric sums those of reseek's series that have a name and, unless it is empty, a label.
// A scrape visits every reference, so there should be few while the CPU is measured.
func (t *trial) metric(ctx context.Context, name, label string) (sum float64, err error) {
	page, err := get(ctx, t.adminURL+"/metrics")
	if err != nil {
		return 0, err
	}
	for line := range strings.Lines(string(page)) {
		if (strings.HasPrefix(line, name+"{") || strings.HasPrefix(line, name+" ")) && strings.Contains(line, label) {
			value, err := strconv.ParseFloat(strings.TrimSpace(line[strings.LastIndexByte(line, ' '):]), 64)
			if err != nil {
				return 0, fmt.Errorf("metric %s: %w", name, err)
			}
			sum += value
		}
	}
	return sum, nil
}

// awaitMetric waits for a sum of series to reach a value.
func (t *trial) awaitMetric(ctx context.Context, name, label string, want int) error {
	return t.await(ctx, fmt.Sprintf("%s{%s} to be %d", name, label, want), func() (bool, error) {
		got, err := t.metric(ctx, name, label)
		return int(got) == want, err
	})
}

// awaitAssignment returns as soon as the group has given reseek its partitions.
func (t *trial) awaitAssignment(ctx context.Context) error {
	return t.await(ctx, "reseek to join its group", t.adminAnswers(ctx, "/readyz"))
}

// adminAnswers returns a condition for await: that a path of the admin server answers 200.
func (t *trial) adminAnswers(ctx context.Context, path string) func() (bool, error) {
	return func() (bool, error) {
		_, err := get(ctx, t.adminURL+path)
		return err == nil, nil
	}
}

// liveHeap collects reseek's garbage, twice to empty its pools, and returns the bytes that are left.
func (t *trial) liveHeap(ctx context.Context) (float64, error) {
	for range 2 {
		profile, err := get(ctx, t.adminURL+"/debug/pprof/heap?gc=1")
		if err == nil && t.profile != "" {
			err = t.saveProfile("loaded", profile)
		}
		if err != nil {
			return 0, err
		}
	}
	return t.metric(ctx, "go_memstats_heap_alloc_bytes", "")
}

// supportsProfiling reports whether a build has admin.profiling, which an older one lacks. With no brokers set, "reseek
// check" only lists what is wrong with the settings, and an unknown variable is on that list.
func supportsProfiling(ctx context.Context, binary string) bool {
	check := exec.CommandContext(ctx, binary, "check")
	check.Env = []string{profilingVariable + "=true"}
	problems, _ := check.CombinedOutput()
	return !bytes.Contains(problems, []byte(profilingVariable))
}

// startProfiling profiles reseek, if that was asked for, until the returned function is called.
func (t *trial) startProfiling(ctx context.Context) (stop func()) {
	if t.profile == "" || t.sink != reseekSink {
		return func() {}
	}
	running, cancel := context.WithCancel(ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		if err := t.collectProfiles(ctx, running); err != nil {
			log.Printf("no profile of %s: %v", t.benchCase.name, err)
		}
	}()
	return func() {
		cancel()
		<-done
	}
}

// collectProfiles takes CPU profiles of two seconds each until running ends, and merges them. One long profile will not
// do, since a profile's length is fixed when it is requested. The last heap profile that it saves is from about the
// middle of the run, or later.
func (t *trial) collectProfiles(ctx, running context.Context) error {
	if err := t.await(ctx, "the admin server", t.adminAnswers(ctx, "/healthz")); err != nil {
		return err
	}
	merge := exec.CommandContext(ctx, "go", "tool", "pprof", "-proto", "-symbolize=none")
	for n := 0; n == 0 || running.Err() == nil; n++ {
		part := filepath.Join(t.dir, fmt.Sprintf("%s-%d.prof", t.name, n))
		profile, err := get(ctx, t.adminURL+"/debug/pprof/profile?seconds=2")
		if err == nil {
			err = os.WriteFile(part, profile, 0o644)
		}
		// A heap profile costs CPU, so one is taken only when n is 0, 1, 3, 7 and so on.
		wantsHeap := n == 0 || n&(n+1) == 0 && running.Err() == nil
		if err == nil && wantsHeap {
			profile, err = get(ctx, t.adminURL+"/debug/pprof/heap")
			if err == nil {
				err = t.saveProfile("heap", profile)
			}
		}
		if err != nil {
			return err
		}
		merge.Args = append(merge.Args, part)
	}
	merged, err := merge.Output()
	if err != nil {
		return fmt.Errorf("go tool pprof: %w", err)
	}
	return t.saveProfile("cpu", merged)
}

func (t *trial) saveProfile(kind string, profile []byte) error {
	if err := os.MkdirAll(t.profile, 0o755); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(t.profile, fmt.Sprintf("%s-%d.%s.prof", t.benchCase.name, t.round, kind)), profile, 0o644)
}
