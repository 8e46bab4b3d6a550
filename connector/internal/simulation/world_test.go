package simulation

import (
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"runtime/debug"
	"slices"
	"sort"
	"time"

	"reseek/config"
	"reseek/connector/internal/dispatch"
	"reseek/dlq"
)

const dawn dlq.Time = 1_800_000_000_000

// Times are in milliseconds.
const (
	tickEvery      = 200
	longestWait    = 180_000 // for anything that must happen in the end
	sessionTimeout = 3000
	drainTimeout   = 2500
	compactionLag  = 8000
)

// world is one schedule. Everything in it follows from the seed.
type world struct {
	*rand.Rand
	now    dlq.Time
	agenda []event // latest first
	trace  io.Writer
	tally  tally
	waits  [dispatch.Waits]bool // the reasons not to send that were given

	kind            kind
	stormLasts      int
	settings        config.Connector
	thresholds      dispatch.Thresholds
	topic           dlq.TopicSettings
	keys            int
	partitions      []*partition
	processes       []*process
	target          target
	routes          routes
	hadDestinations bool // at the start
	earlierRelease  bool // the group has a member that knows nothing of backlogs
	holdsReadAhead  bool // an operator holds records while they are read ahead; see holdReadAhead
	failedKeys      map[string]bool

	kafkaDownUntil dlq.Time
	refusingUntil  dlq.Time // the reference topic alone takes no writes
	calm           bool     // faults are over
	over           bool
}

// kind says what a schedule is for.
type kind uint8

const (
	fewKeys  kind = iota // a few keys and the real thresholds: for what is stored, through every fault
	manyKeys             // more keys, shrunken thresholds and a half-broken target: for health and flow, through every fault
	steady               // see steady_test.go
)

type event struct {
	at dlq.Time
	do func()
}

// violation is what a check panics with.
type violation string

func (w *world) broke(check, format string, args ...any) {
	panic(violation("check " + check + ": " + fmt.Sprintf(format, args...)))
}

func (w *world) logf(format string, args ...any) {
	if w.trace != nil {
		fmt.Fprintf(w.trace, "%6d %s\n", w.now-dawn, fmt.Sprintf(format, args...))
	}
}

func (w *world) oneIn(n int) bool { return w.IntN(n) == 0 }

func choose[T any](w *world, options ...T) T { return options[w.IntN(len(options))] }

func newWorld(seed uint64, trace io.Writer) *world {
	w := &world{Rand: rand.New(rand.NewPCG(seed, 0)), now: dawn, trace: trace, tally: tally{}, stormLasts: 12_000, failedKeys: map[string]bool{}}
	action := func() config.FailureAction {
		return choose(w, config.DeadLetter, config.DeadLetter, config.Hold, config.Discard)
	}
	w.settings = config.Connector{
		Ordering:       choose(w, config.OrderKey, config.OrderKey, config.OrderKey, config.OrderKey, config.OrderPartition, config.OrderNone),
		Concurrency:    1 + w.IntN(6),
		RateLimit:      choose(w, 0, 0, 0, 20.0),
		MaxBufferBytes: choose[int64](w, 2000, 8000, 1<<20),
		TTL:            choose(w, 0, 0, 0, 0, 0, 6*time.Second),
		OnNull:         choose(w, config.NullSend, config.NullSend, config.NullSend, config.NullSkip),
		Retry: config.Retry{
			MaxAttempts: choose(w, 1, 2, 3, 5, 0), Backoff: choose[time.Duration](w, 50, 300, 900) * time.Millisecond, MaxBackoff: 2 * time.Second,
			MaxRetryAfter: 2 * time.Second, MaxAge: choose(w, 0, 0, 0, 0, 4*time.Second),
			OnExhausted: action(), OnRejected: action(),
			MaxReferences: choose(w, 2, 6, 12, 1000), MaxRescueBytes: choose[int64](w, 0, 1000, 1<<20),
		},
	}
	w.settings.HTTP.Batch = config.Batch{
		MaxRecords: choose(w, 1, 1, 2, 5), MaxBytes: choose[int64](w, 30, 1<<20), Wait: choose[time.Duration](w, 0, 50, 700) * time.Millisecond,
	}
	w.settings.Outcomes.Enabled = seed%3 == 0
	if batch := &w.settings.HTTP.Batch; batch.MaxRecords > 1 {
		batch.InOrder, batch.MixPartitions = seed%2 == 0, seed%5 < 2
		w.holdsReadAhead = batch.InOrder && seed%40 == 6
	}
	w.thresholds = dispatch.Defaults()
	w.target.perItem = w.oneIn(3)
	switch w.IntN(6) {
	case 0:
		w.topic = dlq.TopicSettings{Deletes: true, Retention: 8 * time.Second}
	case 1:
		w.topic = dlq.TopicSettings{Compacts: true, TombstoneRetention: 4 * time.Second}
	case 2:
		w.topic = dlq.TopicSettings{Compacts: true, Deletes: true, Retention: 8 * time.Second, TombstoneRetention: 4 * time.Second}
	default:
		w.topic = dlq.TopicSettings{Deletes: true}
	}
	w.keys = 1 + w.IntN(6)
	w.target.badKey = choose(w, "", "k0")
	partitions := choose(w, int32(1), 1, 2)
	switch {
	case w.oneIn(100):
		w.kind = steady
		w.makeSteady()
	case w.oneIn(2):
		w.kind = manyKeys
		w.makeManyKeys()
		partitions = choose(w, int32(1), 2, 3)
	}
	if w.kind != steady {
		w.addBacklogs()
	}
	for number := range partitions {
		w.partitions = append(w.partitions, newPartition(w, number))
	}
	for range 1 + w.IntN(3) {
		w.spawn()
	}
	plainTarget := w.target
	plainTarget.quota, plainTarget.queue = nil, nil // which would be printed as addresses, and those differ from run to run
	w.logf("%+v\n%+v\nkind %d, %+v\n%+v %+v %+v %+v", w.settings, w.topic, w.kind, w.thresholds, w.routes, plainTarget, w.target.quota, w.target.queue)
	return w
}

func (w *world) makeManyKeys() {
	w.keys = 4 + w.IntN(20)
	w.settings.NoPacing = w.oneIn(8)
	core, health := &w.thresholds.Core, &w.thresholds.Health
	core.Window, core.LongQueue, core.MaxFinalWrites = 1, choose[int32](w, 1, 64), choose(w, 3, 4096)
	health.FewKeys, health.ManyKeys, health.RefusalRun, health.LongRun = 2, choose(w, 2, 3, 4), 3, choose(w, 4, 12)
	health.FewRefusals, health.ManyRefusals, health.Samples = 2, 4, 2
	health.MinProbeInterval, health.MaxRetryProbeInterval, health.MaxNewProbeInterval = 50*time.Millisecond, time.Second, 2*time.Second
	health.DownAfter = 800 * time.Millisecond
	switch w.IntN(6) {
	case 0, 1:
		w.target.quota = w.newQuota(choose(w, 3.0, 8))
	case 2:
		w.target.queue, w.settings.HTTP.Timeout = &queue{}, queueTimeout*time.Millisecond
		w.settings.Concurrency *= 3
	case 3:
		w.target.flaky = true
	case 4:
		w.target.lacksOneSchema = true
	}
}

func (w *world) after(delay dlq.Time, do func()) {
	at := w.now + delay
	i := sort.Search(len(w.agenda), func(i int) bool { return w.agenda[i].at <= at })
	w.agenda = slices.Insert(w.agenda, i, event{at: at, do: do})
}

func (w *world) upTo(ms int) dlq.Time { return dlq.Time(w.IntN(ms + 1)) }

// latency is that of one hop to or from Kafka.
func (w *world) latency() dlq.Time {
	if w.oneIn(12) {
		return w.upTo(250)
	}
	return w.upTo(15)
}

// run plays the schedule, and returns the first promise that it broke, if any.
func (w *world) run() (broken string) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case violation:
			broken = string(cause)
			w.logOpen()
		default:
			broken = fmt.Sprintf("check no-panic: %v\n%s", cause, debug.Stack())
		}
	}()
	w.after(0, w.tick)
	if w.kind == steady {
		w.planSteady()
	} else {
		w.planStorm()
	}
	w.runFor(dlq.Time(w.stormLasts))

	w.calmDown()
	if w.kind == steady {
		w.checkSteady()
		w.target.fixed = true
	}
	if !w.until(func() bool { return w.waitingNeedlessly() == nil }) {
		w.broke("2/own-key-only", "%v still waits, though nothing is wrong with its key", w.waitingNeedlessly())
	}

	w.logf("the target is fixed")
	w.fixTarget()
	if !w.until(func() bool {
		w.retryHeld()
		return w.referenceToVanished() == nil
	}) {
		w.broke("1/vanished-ends", "%v is still referred to, until the log grows again", w.referenceToVanished())
	}
	for _, p := range w.partitions {
		p.regrow()
	}
	if !w.until(func() bool { return w.retryHeld() == 0 && w.unfinished() == "" }) {
		w.broke("1/finishes", "with everything fixed, %s", w.unfinished())
	}
	if !w.over {
		w.checkNewestLast()
	}
	return ""
}

// logOpen ends the trace of a schedule that broke a promise.
func (w *world) logOpen() {
	for _, p := range w.partitions {
		w.logf("in the end %v has the commit %+v and the backlogs %+v", p.id, p.commit, p.openBacklogs)
		for _, offset := range slices.Sorted(maps.Keys(p.view.Open)) {
			w.logf("in the end %v is %s", p.id.At(offset), p.view.Open[offset].Encode())
		}
	}
}

// until runs events until done, which it asks at each tick, and reports false if that takes too long.
func (w *world) until(done func() bool) bool {
	for deadline, nextLook := w.now+longestWait, w.now; w.now < deadline && !w.over; {
		if w.now >= nextLook {
			nextLook = w.now + tickEvery
			if done() {
				return true
			}
		}
		next := w.agenda[len(w.agenda)-1]
		w.agenda, w.now = w.agenda[:len(w.agenda)-1], next.at
		next.do()
	}
	return w.over
}

func (w *world) tick() {
	w.after(tickEvery, w.tick)
	w.coordinate()
	for _, p := range w.partitions {
		p.applyRetention()
	}
	for _, p := range w.processes {
		if p.running() {
			if w.oneIn(2) {
				p.heartbeat()
			}
			p.step()
		}
	}
}
