package storage

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"reseek/test/internal/expect"
	"reseek/test/internal/scenario"
)

const (
	upgradeCap   = 100
	upgradePile  = 5 * upgradeCap // records behind each stuck key
	refusalWords = "was deleted or renamed after group"
)

// earlierRelease runs the last binary that knows nothing of backlogs.
type earlierRelease struct{ path string }

// newUpgrade returns a scenario with a small cap, in which the key "stuck" fails.
func newUpgrade(t *testing.T, opts ...scenario.Option) (*scenario.Scenario, earlierRelease) {
	path := os.Getenv("RESEEK_TEST_EARLIER")
	if path == "" {
		t.Skip("needs the earlier release; run make test-upgrade")
	}
	s := scenario.New(t, append(opts, scenario.Set("retry.max_references", fmt.Sprint(upgradeCap)))...)
	s.Target.AnswerKey("stuck", http.StatusInternalServerError)
	return s, earlierRelease{path}
}

func (e earlierRelease) command(args ...string) *exec.Cmd {
	cmd := exec.Command(e.path, args...)
	cmd.Env = []string{} // none of the test's RESEEK_ variables
	return cmd
}

func (e earlierRelease) start(in *scenario.Instance) {
	in.StartInstalled(e.command("run", "-c", in.Config()))
}

// pileUpStuck puts more of the stuck key's records in a partition than the cap has room for, and returns their names.
func pileUpStuck(s *scenario.Scenario, partition int32, label string) []string {
	names := scenario.Names(fmt.Sprint("stuck:", label, "-", partition, "-%d"), upgradePile)
	records := make([]*kgo.Record, len(names))
	for i, name := range names {
		records[i] = s.Named(name)
		records[i].Partition = partition
	}
	s.ProduceRecords(records...)
	return names
}

func requireNoBacklogEver(t *testing.T, s *scenario.Scenario) {
	t.Helper()
	for _, r := range s.Read(s.ReferenceTopic()) {
		if strings.HasPrefix(string(r.Key), "!backlog/") {
			t.Fatalf("a backlog was opened: %s %s", r.Key, r.Value)
		}
	}
}

// openBacklog leaves this release running, with the stuck key's last record in a backlog that the commit has passed.
func openBacklog(s *scenario.Scenario) (pile []string) {
	s.Sidecar.Start()
	pile = pileUpStuck(s, 0, "pile")
	s.AwaitBacklog(pile[len(pile)-1])
	s.LetOthersPass("healthy")
	return pile
}

func TestUpgradeOpensNoBacklogUntilTheEarlierReleaseHasLeft(t *testing.T) {
	for _, membership := range []string{"dynamic", "static"} {
		t.Run(membership, func(t *testing.T) {
			s, earlier := newUpgrade(t, scenario.Partitions(2), scenario.Set("session_timeout", "30s"), scenario.Set("heartbeat_interval", "500ms"))
			first, second := s.Sidecar, s.AddInstance()
			if membership == "static" { // where replacing a member need not cause a rebalance
				first.Static()
				second.Static()
			}
			earlier.start(first)
			earlier.start(second)
			s.AwaitShare(first, 1)
			s.AwaitShare(second, 1)
			stopTraffic := s.StartTraffic()
			s.AwaitMoreAccepted(300)
			pileUpStuck(s, 0, "before")
			pileUpStuck(s, 1, "before")
			s.AwaitCommitsWith(2, `"state":"at_cap"`)
			// A handover gives references to all that was read, so these are the ones that will need a backlog.
			piles := [][]string{pileUpStuck(s, 0, "unread"), pileUpStuck(s, 1, "unread")}

			first.Stop()
			first.Start()
			first.AwaitLog("group has an earlier release")
			s.AwaitCommitsWith(1, "while the group has an instance of an earlier release")
			s.AwaitCommitsWith(2, `"state":"at_cap"`)
			requireNoBacklogEver(t, s)

			second.Stop()
			second.Start()
			first.AwaitLog("group upgraded")
			for _, pile := range piles {
				s.AwaitBacklog(pile[len(pile)-1])
			}
			s.LetOthersPass("healthy")

			s.Target.AnswerKey("stuck", http.StatusOK)
			s.AwaitMoreAccepted(300)
			stopTraffic()
			s.AwaitFinished()
			s.RequireNoDeadLetters()
		})
	}
}

func TestUpgradeUndoneWithABacklogOpenRefusesToRun(t *testing.T) {
	s, earlier := newUpgrade(t, scenario.Set("session_timeout", "6s"))
	openBacklog(s)
	s.Sidecar.Kill() // so that no last commit can be what protects the backlog
	s.Target.AnswerKey("stuck", http.StatusOK)
	s.Produce("stuck:later", "other")
	sent := len(s.Target.Requests())

	rolledBack := s.AddInstance()
	earlier.start(rolledBack)
	expect.Equal(t, "exit status of the earlier release", rolledBack.AwaitExit(), 1)
	expect.Equal(t, "it gave the message that the manual quotes", len(rolledBack.Log().Containing(refusalWords)) > 0, true)
	expect.Equal(t, "the manual quotes it", strings.Contains(string(expect.Must(os.ReadFile("../../docs/upgrading.md"))), refusalWords), true)
	for _, r := range s.Target.Requests()[sent:] {
		expect.Equal(t, "sender of "+r.String(), r.Header.Get(scenario.InstanceHeader), s.Sidecar.Name)
	}

	s.Sidecar.Start()
	s.AwaitFinished()
	s.RequireNoDeadLetters()
}

func TestUpgradeUndoneByForceLosesNothing(t *testing.T) {
	s, earlier := newUpgrade(t)
	s.WaiveAudit() // The earlier release breaks the key's order, as the manual warns.
	pile := openBacklog(s)
	s.Sidecar.Stop()
	s.Target.AnswerKey("stuck", http.StatusOK)
	operator := s.AddInstance()
	operator.StartInstalled(earlier.command("offsets", "set", "latest", "--yes", "-c", s.Sidecar.Config()))
	expect.Equal(t, "exit status of offsets set", operator.AwaitExit(), 0)

	earlier.start(s.Sidecar)
	s.Produce("stuck:later")
	s.AwaitAccepted("stuck:later")
	s.AwaitCommitPast("stuck:later")
	s.Sidecar.Stop()
	s.RequireSent(pile[len(pile)-1], 0)

	s.Sidecar.Start()
	s.AwaitFinished()
	s.RequireNoDeadLetters()
	accepted := slices.DeleteFunc(s.Target.AcceptedBodies(), func(body string) bool { return body == "healthy" })
	early := slices.Index(accepted, "stuck:later")
	expect.Equal(t, "the key's records, but for the one that overtook", slices.Delete(accepted, early, early+1), append(pile, "stuck:later"))
}

func TestUpgradeUndoneAfterTheBacklogHasEndedWorks(t *testing.T) {
	s, earlier := newUpgrade(t, scenario.Partitions(2))
	openBacklog(s)
	s.Target.AnswerKey("stuck", http.StatusOK)
	s.AwaitFinished()
	s.Sidecar.AwaitLog("backlog ended")
	s.AwaitCommitsWith(2, `"v":1`)
	s.Target.AnswerKey("flaky", http.StatusInternalServerError)
	s.Produce("flaky:1", "flaky:2")
	s.AwaitOpenReferences(2)

	stopTraffic := s.StartTraffic()
	rolledBack := s.AddInstance()
	earlier.start(rolledBack)
	s.AwaitShare(rolledBack, 1)
	s.Sidecar.AwaitLog("group has an earlier release")
	s.Sidecar.Stop()
	s.AwaitShare(rolledBack, 2)
	s.Target.AnswerKey("flaky", http.StatusOK)
	s.AwaitMoreAccepted(300)
	stopTraffic()
	s.AwaitFinished()
	s.RequireNoDeadLetters()
}

func TestUpgradeUnderWayDoesNotConfirmThePauseOfADestination(t *testing.T) {
	s, earlier := newUpgrade(t)
	earlier.start(s.Sidecar)
	s.LetOthersPass("healthy")
	s.Settings["destinations.by"] = `"{key}"` // in the operator's config, which is ahead of the instance's
	expect.Contains(t, s.Operate(1, "pause", "--destination", "acme").Stderr, "1 of 1 partitions run an earlier release")
}
