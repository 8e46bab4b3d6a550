// Command withkafka starts Apache Kafka, runs the command in its arguments, and stops Kafka again.
// All the packages of a go test that it runs share that one broker, and so none has to start its own.
package main

import (
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"strings"

	"reseek/test/internal/kafka"
)

func main() {
	if err := run(os.Args[1], os.Args[2:]); err != nil {
		fmt.Fprintln(os.Stderr, "withkafka:", err)
		os.Exit(1)
	}
}

func run(program string, args []string) error {
	cmd := exec.Command(program, args...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	if os.Getenv("RESEEK_TEST_BROKERS") != "" {
		return cmd.Run()
	}
	cluster, err := kafka.Start(kafka.Options{})
	if err != nil {
		return err
	}
	defer cluster.Close()
	// Ctrl-C also reaches the command. This process outlives it, to remove the broker's data.
	signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	cmd.Env = append(os.Environ(), "RESEEK_TEST_SHARED_BROKER="+strings.Join(cluster.Addrs(), ","))
	return cmd.Run()
}
