package partition

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"reseek/connector/internal/core"
)

// smallLoan is the largest loan that comes from the small fund. That fund has its own queue, so that a partition with a few
// new records does not wait behind partitions that are far behind.
const smallLoan = 128 << 10

// lender lends memory for chunks that are too large for their partition's share, which happens because a record batch is read
// whole. Partitions borrow in the order in which they ask, and for at most core.LoanTime.
type lender struct {
	small, large fund
}

type fund struct {
	*semaphore.Weighted
	size int64
}

// newLender takes the quarter of max_buffer_bytes that the partitions' shares leave for chunks, and a little more.
func newLender(bufferBytes int64) *lender {
	newFund := func(size int64) fund { return fund{semaphore.NewWeighted(size), size} }
	return &lender{small: newFund(max(bufferBytes/16, smallLoan)), large: newFund(max(bufferBytes/4, 1))}
}

func (l *lender) fundFor(bytes int64) fund {
	if bytes <= smallLoan {
		return l.small
	}
	return l.large
}

// loan is memory that one partition has borrowed. The zero value is none.
type loan struct {
	bytes    int64
	giveBack func()
	expiry   *time.Timer
}

// borrow waits for its turn, and returns a loan. A loan that is larger than the fund takes all of the fund.
func (l *lender) borrow(ctx context.Context, bytes int64) (loan, error) {
	f := l.fundFor(bytes)
	if err := f.Acquire(ctx, min(bytes, f.size)); err != nil {
		return loan{}, err
	}
	return f.newLoan(bytes), nil
}

// tryBorrow returns no loan if it would have to wait.
func (l *lender) tryBorrow(bytes int64) loan {
	f := l.fundFor(bytes)
	if !f.TryAcquire(min(bytes, f.size)) {
		return loan{}
	}
	return f.newLoan(bytes)
}

func (f fund) newLoan(bytes int64) loan {
	giveBack := sync.OnceFunc(func() { f.Release(min(bytes, f.size)) })
	return loan{bytes: bytes, giveBack: giveBack, expiry: time.AfterFunc(core.LoanTime, giveBack)}
}

// covers reports whether the loan is enough for so many bytes. It allows a quarter more than was borrowed, since a partition
// borrows by the size of its last chunk.
func (l *loan) covers(bytes int64) bool { return bytes <= l.bytes+l.bytes/4 }

func (l *loan) end() {
	if l.giveBack != nil {
		l.expiry.Stop()
		l.giveBack()
		*l = loan{}
	}
}
