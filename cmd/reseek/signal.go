package main

import (
	"context"
	"log/slog"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// repeatWindow is how long further signals count as the first one: timeout(1) and some
// supervisors send one to the process and another to its group.
const repeatWindow = 50 * time.Millisecond

// untilSignal returns a context that SIGTERM or SIGINT ends. A second signal exits the process.
func untilSignal(ctx context.Context, log *slog.Logger) context.Context {
	ctx, stop := context.WithCancel(ctx)
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGTERM, os.Interrupt)
	go func() {
		first := <-signals
		time.Sleep(repeatWindow)
		select {
		case <-signals:
		default:
		}
		// Neither log line may block the way out, as it would if stderr were a full pipe.
		go func() {
			log.Info("stopping; a second signal exits at once", "signal", first.String())
			stop()
		}()

		<-signals
		time.AfterFunc(time.Second, func() { os.Exit(exitFailed) })
		log.Error("exiting without draining; records in flight will be sent again")
		os.Exit(exitFailed)
	}()
	return ctx
}
