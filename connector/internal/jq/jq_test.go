package jq

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/itchyny/gojq"
)

var generous = Limits{Time: time.Minute, Outputs: 100}

func run(ctx context.Context, t *testing.T, limits Limits, expression, input string) (string, error) {
	t.Helper()
	p, err := Compile(expression, "$v")
	if err != nil {
		t.Fatal(err)
	}
	document, err := Parse([]byte(input))
	if err != nil {
		t.Fatal(err)
	}
	outputs, err := p.Run(ctx, limits, document, "given")
	if err != nil {
		return "", err
	}
	text, err := Marshal(outputs, 1<<20)
	return string(text), err
}

func TestOutputs(t *testing.T) {
	t.Setenv("PASSWORD", "hunter2")
	for _, tc := range []struct{ expression, input, want string }{
		{`{id, p, $v}`, `{"id":123456789012345678901234567890,"p":0.10000000000000000000001}`,
			`[{"id":123456789012345678901234567890,"p":0.10000000000000000000001,"v":"given"}]`},
		{`. + 1`, "\ufeff9007199254740993\r\n", `[9007199254740994]`},
		{`env, $ENV`, `1`, `[{},{}]`},
		{`1, halt, 2`, `1`, `[1]`},
		{`repeat(1) | empty, halt`, `1`, `[]`},
	} {
		if got, err := run(t.Context(), t, generous, tc.expression, tc.input); got != tc.want || err != nil {
			t.Errorf("%s gave %s, %v; want %s", tc.expression, got, err, tc.want)
		}
	}
}

func TestGuardsChangeNoResult(t *testing.T) {
	const input = `{"a":[1,2,3],"s":"ab","o":{"x":{"y":1}},"n":2}`
	for _, expression := range []string{
		`(1,2) * (3,4)`, `(1,2) + (10,20)`, `.a[] += (1,2)`, `path(.a[.n + -1])`, `.s * .n`, `.o * {x:{z:2}}`, `.a[] *= (2,3)`, `.a[.n] = (7,8)`, `.a[1:] = [0]`, `.a[1:][0] += 1`, `.a[-1] |= 0`,
		`(.a[] | select(. > 1)) |= empty`, `.new.deep //= 5`, `(.. | numbers) -= 1`, `. = 1`, `setpath(["p"],["q"]; 1,2)`,
		`pick(.o.x, .a[1])`, `fromstream(tostream)`, `.a | join(",", "-")`, `def f: 2; f * f`, `"\(.n * 2)"`, `try (.s.x = 1) catch "no"`,
		`reduce .a[] as $i ({}; .["k\($i)"] += $i * 2)`, `def join(x): 1; join(2)`, `.o |= with_entries(.key |= ascii_upcase)`, `first(.a[]) = 9`,
	} {
		query, err := gojq.Parse("[" + expression + "]")
		if err != nil {
			t.Fatal(err)
		}
		document, _ := Parse([]byte(input))
		plain, _ := query.Run(document.Value).Next()
		want, _ := gojq.Marshal(plain)
		if got, err := run(t.Context(), t, generous, expression, input); got != string(want) || err != nil {
			t.Errorf("%s gave %s, %v; want %s", expression, got, err, want)
		}
	}
}

func TestLimits(t *testing.T) {
	for expression, want := range map[string]error{
		`"x" * .n`:                               ErrTooLarge,
		`.s *= .n`:                               ErrTooLarge,
		`.a[.n] = 1`:                             ErrTooLarge,
		`.a[.n] += 1`:                            ErrTooLarge,
		`setpath(["a", .n]; 1)`:                  ErrTooLarge,
		`pick(.a[500000000])`:                    ErrTooLarge,
		`fromstream([[.n], 1])`:                  ErrTooLarge,
		`[range(10000)] | join("x" * 100000)`:    ErrTooLarge,
		`reduce range(99) as $i (3; . * .)`:      ErrTooLarge,
		`reduce range(99) as $i (1; [., .])`:     ErrTooLarge,
		`reduce range(20000) as $i (1; [.])`:     ErrTooLarge,
		`[range(.n)]`:                            ErrTooLong,
		`def f: 1 + f; f`:                        ErrTooLong,
		`try last(recurse(.)) catch "caught"`:    ErrTooLong,
		`reduce range(.n) as $i ("x"; . + .)`:    ErrTooLarge,
		`reduce range(.n) as $i ([1]; . += .)`:   ErrTooLarge,
		`[range(2000) | "x" * 1000000] | length`: ErrMemory,
	} {
		if _, err := run(t.Context(), t, generous, expression, `{"n":500000000,"s":"x"}`); !errors.Is(err, want) {
			t.Errorf("%s gave %v, want %v", expression, err, want)
		}
	}
}

const slow = `("x" * 1000000) as $s | repeat($s | ascii_upcase | empty)`

func TestTimeLimit(t *testing.T) {
	if _, err := run(t.Context(), t, Limits{Time: 20 * time.Millisecond, Outputs: 1}, slow, `1`); !errors.Is(err, ErrTooSlow) {
		t.Errorf("got %v", err)
	}
}

func TestAStopIsNotALimit(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if _, err := run(ctx, t, generous, slow, `1`); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

func TestWaitingDoesNotCountAsTime(t *testing.T) {
	const allowed = 20 * time.Millisecond
	m := newMeter(t.Context(), allowed, 0)
	defer m.release()
	for range 3 {
		time.Sleep(allowed)
		for range stepsPerClockRead {
			m.Done()
		}
	}
	if !m.hasSlot || m.Err() != nil {
		t.Errorf("timed: %v, error: %v", m.hasSlot, m.Err())
	}
}

func TestWhatIsNotJSON(t *testing.T) {
	for _, text := range []string{"", "hello", "1 2", "{}}", "\"\xff\"", strings.Repeat("[", 1<<20)} {
		if _, err := Parse([]byte(text)); err == nil {
			t.Errorf("%.20q was read", text)
		}
	}
}

func TestUses(t *testing.T) {
	p, err := Compile(`{$a, x: "\($b)"}`, "$a", "$b", "$c")
	if err != nil || !p.Uses("$a") || !p.Uses("$b") || p.Uses("$c") {
		t.Errorf("got %v, %v", p, err)
	}
}
