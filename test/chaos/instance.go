package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"reseek/test/internal/child"
	"reseek/test/internal/record"
)

// instance is one `reseek run`, through all its restarts.
type instance struct {
	number  int // from 0
	binary  string
	env     []string
	logPath string
	process *child.Process
}

// batchingInstance sends batches, so that partitions pass between both ways of sending.
const batchingInstance = 2

func newInstance(number int, o options, binary string, addrs []string, url string) *instance {
	const connector = "RESEEK_CONNECTORS__ORDERS__"
	in := &instance{
		number: number, binary: binary, logPath: filepath.Join(filepath.Dir(binary), fmt.Sprintf("instance-%d.log", number+1)),
		env: []string{
			"RESEEK_KAFKA__BROKERS=" + strings.Join(addrs, ","),
			"RESEEK_ADMIN__LISTEN=off",
			connector + "TOPICS=" + sourceTopic,
			connector + "SESSION_TIMEOUT=" + sessionTimeout.String(),
			connector + "DRAIN_TIMEOUT=5s",
			connector + "OUTCOMES__ENABLED=true",
			connector + "HTTP__URL=" + url,
			connector + "HTTP__TIMEOUT=" + requestTimeout.String(),
			connector + "HTTP__HEADERS__SENDER=" + strconv.Itoa(number),
			connector + "RETRY__MAX_ATTEMPTS=" + strconv.Itoa(maxAttempts),
			connector + "RETRY__MAX_REFERENCES=" + strconv.Itoa(referenceCap(o.records)),
			connector + "RETRY__BACKOFF=200ms",
			connector + "RETRY__MAX_BACKOFF=1s",
		},
	}
	if o.destinations {
		in.env = append(in.env, connector+"DESTINATIONS__BY={header."+tenantHeader+"}")
	}
	if number == batchingInstance {
		in.env = append(in.env, connector+"HTTP__BATCH__MAX_RECORDS=20", connector+"HTTP__BATCH__ENVELOPE=true")
	}
	return in
}

func (in *instance) start() error {
	log, err := os.OpenFile(in.logPath, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := exec.Command(in.binary, "run")
	cmd.Env, cmd.Stderr = in.env, log
	in.process, err = child.Start(cmd)
	return err
}

// checkRunning fails if the process has ended. No fault in a run is a reason for reseek to stop.
func (in *instance) checkRunning() error {
	if state := in.process.State(); state != nil {
		return fmt.Errorf("instance %d ended by itself with %s", in.number+1, state)
	}
	return nil
}

func (in *instance) stop() error {
	if err := in.checkRunning(); err != nil {
		return err
	}
	in.process.Signal(syscall.SIGTERM)
	if !in.process.Wait(time.Minute) {
		in.process.Signal(syscall.SIGQUIT) // The goroutines in its log show where it is stuck.
		in.process.Wait(5 * time.Second)
		return fmt.Errorf("instance %d did not stop", in.number+1)
	}
	if state := in.process.State(); !state.Success() {
		return fmt.Errorf("after SIGTERM, instance %d ended with %s", in.number+1, state)
	}
	return nil
}

func (in *instance) inject(ctx context.Context, f fault) error {
	if err := in.checkRunning(); err != nil {
		return err
	}
	switch f.kind {
	case freeze:
		in.process.Signal(syscall.SIGSTOP)
		defer in.process.Signal(syscall.SIGCONT)
		return sleep(ctx, f.lasts)
	case kill:
		in.process.Kill()
	default:
		if err := in.stop(); err != nil {
			return err
		}
	}
	if err := sleep(ctx, f.lasts); err != nil {
		return err
	}
	return in.start()
}

// undrained returns each time that the instance logged that it released a partition without a drain.
func (in *instance) undrained() ([]release, error) {
	log, err := os.ReadFile(in.logPath)
	var releases []release
	for text := range bytes.Lines(log) {
		var line struct {
			Time           time.Time
			Msg, Partition string
			Drained        bool
		}
		if json.Unmarshal(text, &line) != nil || line.Msg != "partition released" || line.Drained {
			continue
		}
		if id, err := record.ParseID(line.Partition + "/0"); err == nil {
			releases = append(releases, release{instance: in.number, partition: id.Partition.Number, at: line.Time})
		}
	}
	return releases, err
}
