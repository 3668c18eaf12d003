package cpu

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

// A thread looks for work for spinPerThread times the number of threads, up to maxSpin,
// before it sleeps. That spans the gap between two jobs, which grows with the threads
// as does the time to wake them all, and costs little when a core is shared.
const (
	spinPerThread = 50 * time.Microsecond
	maxSpin       = 800 * time.Microsecond
)

// job is work in tasks that may run in any order.
type job interface{ do(w *worker, task int) }

// jobFunc is a job that is too seldom run for its allocation to matter.
type jobFunc func(w *worker, task int)

func (f jobFunc) do(w *worker, task int) { f(w, task) }

// pool shares tasks among the caller and its helpers. Each thread has a run of
// neighbouring tasks, whose operands stay in its core's cache, and then takes what is left
// of the others'. The caller waits for tasks, never for threads: a helper that another
// program keeps off its core holds up nothing but the task that it has begun.
type pool struct {
	workers []*worker
	// claimed has, for each thread's run, the number after that of the last task claimed.
	claimed []counter

	unfinished counter
	// Tasks are numbered on from job to job, and the job has those from first to end.
	job        job
	first, end atomic.Int64

	stopped      atomic.Bool
	work, finish signal
	helpers      sync.WaitGroup
}

// counter has a cache line to itself.
type counter struct {
	_ [64]byte
	atomic.Int64
	_ [64]byte
}

func newPool(threads int) *pool {
	p := &pool{claimed: make([]counter, threads)}
	for _, s := range []*signal{&p.work, &p.finish} {
		s.L, s.spin = new(sync.Mutex), min(maxSpin, spinPerThread*time.Duration(min(threads, runtime.GOMAXPROCS(0))))
	}
	for range threads {
		p.workers = append(p.workers, new(worker))
	}
	for thread := 1; thread < threads; thread++ {
		p.helpers.Go(func() {
			for !p.stopped.Load() {
				end := p.drain(thread)
				p.work.await(func() bool { return p.end.Load() > end || p.stopped.Load() })
			}
		})
	}
	return p
}

// run returns when all of a job's tasks are done.
func (p *pool) run(j job, tasks int) {
	if tasks == 1 {
		j.do(p.workers[0], 0)
		return
	}
	p.unfinished.Store(int64(tasks))
	p.job = j
	p.first.Store(p.end.Load())
	p.end.Add(int64(tasks))
	p.work.raise()
	p.drain(0)
	for finished := func() bool { return p.unfinished.Load() == 0 }; !finished(); {
		p.finish.await(finished)
	}
}

// drain does tasks until none is left to claim, and returns the end of their job.
// Only a claim makes the job safe to read.
func (p *pool) drain(thread int) int64 {
	end := p.end.Load()
	first, threads := p.first.Load(), len(p.workers) // not below end if that job is over
	start := func(run int) int64 { return first + ((end-first)*int64(run)+int64(threads-1))/int64(threads) }
	for i := 0; i < threads && first < end; i++ {
		run, done := (thread+i)%threads, int64(0)
		for from, to := start(run), start(run+1); ; {
			claimed := p.claimed[run].Load()
			task := max(claimed, from)
			if task >= to {
				break
			}
			if p.claimed[run].CompareAndSwap(claimed, task+1) {
				p.job.do(p.workers[thread], int(task-first))
				done++
			}
		}
		if done > 0 && p.unfinished.Add(-done) == 0 {
			p.finish.raise()
		}
	}
	return end
}

func (p *pool) stop() {
	p.stopped.Store(true)
	p.work.raise()
	p.helpers.Wait()
}

// signal is a condition that costs no system call while its waiters spin.
type signal struct {
	sync.Cond
	spin     time.Duration
	sleepers atomic.Int32
}

// await returns when ready does, or when the signal is raised. A helper that wakes
// too late for one job thus spins for the next.
func (s *signal) await(ready func() bool) {
	for start := time.Now(); time.Since(start) < s.spin; {
		if ready() {
			return
		}
	}
	s.L.Lock()
	defer s.L.Unlock()
	s.sleepers.Add(1)
	defer s.sleepers.Add(-1)
	if !ready() {
		s.Wait()
	}
}

// raise wakes the waiters, whose condition has just come true.
func (s *signal) raise() {
	if s.sleepers.Load() > 0 {
		s.L.Lock()
		defer s.L.Unlock()
		s.Broadcast()
	}
}
