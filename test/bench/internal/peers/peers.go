// Package peers builds and drives the Java sinks that reseek is measured beside.
package peers

import (
	"bufio"
	"context"
	"embed"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"time"

	"reseek/test/bench/internal/usage"
	"reseek/test/internal/child"
	"reseek/test/internal/maven"
)

// The peers, each named for the directory of its source and pom.
const (
	Camel    = "camel"
	Spring   = "spring"
	Parallel = "parallel"
)

// Variant is one way to set a peer up.
type Variant struct {
	class, heap, logLevel string
	authorityFile         string
}

// Trusting returns the variant with TLS that trusts only the authority in a PEM file.
func (v Variant) Trusting(authorityFile string) Variant {
	v.authorityFile = authorityFile
	return v
}

var (
	// Tuned is set up for speed, and to retry much as reseek does.
	Tuned = Variant{class: "Peer", heap: "256m", logLevel: "error"}
	// Defaults leaves the peer's library at its default settings. It has heap for several jobs at once, and logs no
	// stack trace for each refusal.
	Defaults = Variant{class: "Defaults", heap: "768m", logLevel: "off"}
)

//go:embed shared camel spring parallel
var sources embed.FS

const commandTimeout = 2 * time.Minute // to start or stop a job

// Job is what shared/Job.java reads.
type Job struct {
	Name, Brokers, Topic, URL, DeadLetterTopic string
	Partitions, Concurrency                    int
	Backoff                                    time.Duration
}

// JVM runs one peer's jobs.
type JVM struct {
	*child.Process

	mu       sync.Mutex // held from a command to its answer
	commands io.Writer
	output   *os.File
	answers  *bufio.Reader
}

// Launch compiles a peer in dir, which must be empty, and starts it with no job.
func Launch(ctx context.Context, name string, variant Variant, dir string, log *os.File) (*JVM, error) {
	if err := os.CopyFS(dir, sources); err != nil {
		return nil, err
	}
	pom, err := sources.ReadFile(name + "/pom.xml")
	if err != nil {
		return nil, err
	}
	jars, err := maven.Dependencies(pom)
	if err != nil {
		return nil, fmt.Errorf("fetch the jars of the %s peer, or leave it out of -sinks: %w", name, err)
	}
	classpath := filepath.Join(jars, "*") + ":classes"
	javac := exec.CommandContext(ctx, "javac", "-proc:none", "-cp", classpath, "-d", "classes",
		"shared/Job.java", "shared/Poster.java", name+"/"+variant.class+".java")
	javac.Dir = dir
	if output, err := javac.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("compile the %s peer, which takes JDK 17 or later: %w\n%s", name, err, output)
	}

	java := exec.Command("java", "-Xms"+variant.heap, "-Xmx"+variant.heap, "-XX:+UseParallelGC", "-XX:+ExitOnOutOfMemoryError", "-XX:-UsePerfData",
		"-Dorg.slf4j.simpleLogger.defaultLogLevel="+variant.logLevel)
	if variant.authorityFile != "" {
		trust, err := trustOptions(ctx, dir, variant.authorityFile)
		if err != nil {
			return nil, err
		}
		java.Args = append(java.Args, trust...)
	}
	java.Args = append(java.Args, "-cp", classpath, variant.class)
	output, written, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer written.Close()
	java.Dir = dir
	java.Stdout = written
	java.Stderr = log
	j := &JVM{output: output, answers: bufio.NewReader(output)}
	j.commands, err = java.StdinPipe()
	if err == nil {
		j.Process, err = child.Start(java)
	}
	if err != nil {
		output.Close()
		return nil, err
	}
	return j, nil
}

// Start starts a job.
func (j *JVM) Start(job Job) error {
	_, err := j.ask(fmt.Sprintln("start", job.Name, job.Brokers, job.Topic, job.URL, job.DeadLetterTopic,
		job.Partitions, job.Concurrency, job.Backoff.Milliseconds()))
	return err
}

// GivenUp returns how many records a job of the Defaults variant has skipped so far.
func (j *JVM) GivenUp(name string) (int, error) { return j.ask(fmt.Sprintln("count", name)) }

// Stop stops a job. It gives the JVM's compiler time to catch up, which would otherwise slow the next sink.
func (j *JVM) Stop(name string) error {
	if _, err := j.ask(fmt.Sprintln("stop", name)); err != nil {
		return err
	}
	const pollInterval = 100 * time.Millisecond
	var before time.Duration
	for deadline := time.Now().Add(5 * time.Second); time.Now().Before(deadline); time.Sleep(pollInterval) {
		used, err := usage.CPU(j.PID())
		if err != nil || used-before < pollInterval/20 {
			return err
		}
		before = used
	}
	return nil
}

// ask sends a command and reads the answer. It kills a JVM that does not answer, so that the JVM cannot disturb what is
// measured next.
func (j *JVM) ask(line string) (givenUp int, err error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	var answer string
	_, err = io.WriteString(j.commands, line)
	if err == nil {
		err = j.output.SetReadDeadline(time.Now().Add(commandTimeout))
	}
	if err == nil {
		answer, err = j.answers.ReadString('\n')
	}
	if err == nil {
		_, err = fmt.Sscanf(answer, "ok %d\n", &givenUp)
	}
	if err != nil {
		j.Kill()
		return 0, fmt.Errorf("the JVM answered %q (%w)", answer, err)
	}
	return givenUp, nil
}

// Close ends the JVM.
func (j *JVM) Close() {
	j.Kill()
	j.output.Close()
}
