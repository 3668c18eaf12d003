package cuda

import (
	"math"

	"github.com/whisper/whisper/backend/internal/record"
	"github.com/whisper/whisper/kernels"
	"github.com/whisper/whisper/kernels/ptx"
	"github.com/whisper/whisper/quant"
)

// pickKernel has a block for each row, and does what backend.Sequence describes.
//
// Parameters: logits (F32 rows of stride), cursors, records, each slot's suppressed tokens.
type pickKernel struct {
	layout record.Layout
	stride int
}

// picker is a block of a pickKernel.
type picker struct {
	record.Layout
	logitScanner
	record, cursor   ptx.Pointer
	position, length ptx.Value
	leader           ptx.Value
	header           []ptx.Value
}

// Generate implements kernels.Generator.
func (g pickKernel) Generate(tier kernels.Tier) (*ptx.Program, error) {
	v := g.layout.Vocabulary
	k := ptx.New("pick", ptx.Options{Target: tier.Target(), Threads: min(1024, quant.RoundUp(g.layout.MaskWords(), ptx.WarpSize))})
	logits, cursors, records, suppressed := k.Pointer(), k.Pointer(), k.Pointer(), k.Pointer()
	slot, position, live := loadCursor(k, cursors)
	k.If(live.Not(), k.AwaitPrevious)
	k.ReturnIf(live.Not())
	p := picker{
		Layout: g.layout, logitScanner: newLogitScanner(k, logits.At(k.Block(ptx.X), 4*g.stride), g.layout.MaskWords()),
		record: records.At(slot, 4*g.layout.Words()), cursor: cursors.At(k.Block(ptx.X), 4*kernels.CursorWords),
		position: position, leader: k.Thread().Eq(0),
	}
	for field := range record.Done {
		p.header = append(p.header, p.field(field).Load(ptx.U32))
	}
	p.length = p.header[record.Length]
	allowed := p.applyRules(suppressed.At(slot, 4*p.MaskWords()))
	k.AwaitPrevious()

	k.If(position.Eq(p.header[record.Probe]), func() {
		p.field(record.NoSpeech).StoreIf(p.leader, p.logProb(k.Var(ptx.U32, v.NoSpeech), p.unfiltered(v.Size)).Mul(math.Log2E).Exp2())
		k.For(k.Thread(), v.Languages, k.Threads(), func(i ptx.Value) {
			p.field(p.Languages()).At(i, 4).Store(p.logit(i.Add(v.FirstLanguage)))
		})
	})
	k.IfElse(position.Add(1).Lt(p.length), p.follow, func() { p.choose(allowed) })
	return k.Build()
}

func (p picker) field(index int) ptx.Pointer { return p.record.Plus(4 * index) }

func (p picker) token(index ptx.Value) ptx.Value {
	return p.field(p.Tokens()).At(index, 4).Load(ptx.U32)
}

// unfiltered scans all tokens below a limit.
func (p picker) unfiltered(limit int) summary {
	p.allow(p.between(0, limit))
	return p.checked(p.scan(0, limit, nil))
}

// checked marks the record if a scan met a logit that is not finite.
func (p picker) checked(s summary) summary {
	p.field(record.Damaged).StoreIf(p.leader.And(s.total.Lt(math.Inf(1)).Not()), p.k.Var(ptx.U32, 1))
	return s
}

// follow records how likely the next given token is.
func (p picker) follow() {
	next, end := p.token(p.position.Add(1)), p.Vocabulary.End
	p.k.If(next.Lt(end), func() {
		p.field(p.LogProbs()+1).At(p.position, 4).StoreIf(p.leader, p.logProb(next, p.unfiltered(end)))
	})
	p.advance(p.leader)
}

// advance moves the row on where the condition holds, and otherwise retires it.
func (p picker) advance(goesOn ptx.Value) {
	next := p.position.Add(1)
	goesOn = goesOn.And(next.Lt(p.Positions))
	p.k.Barrier() // every thread has read the cursor
	p.cursor.Plus(4).StoreIf(p.leader.And(goesOn), next)
	p.cursor.StoreIf(p.leader.And(goesOn.Not()), p.k.Var(ptx.U32, retired))
}

// applyRules is backend.ApplyRules, but for the rule that needs the logits, which choose has.
func (p picker) applyRules(suppressed ptx.Pointer) tokenMask {
	k, v, begin := p.k, p.Vocabulary, p.header[record.Begin]
	count := p.position.Add(1)
	number := func(n int) ptx.Value { return k.Var(ptx.U32, n) }
	opening, times := count.Eq(begin), p.header[record.Times].Ne(0)
	textFrom, timesFrom, timesLimit := number(0), number(v.FirstTime), number(v.Size)
	k.If(times, func() {
		// latest is one more than the index of the newest time, or 0.
		latest := number(0)
		k.For(begin.Add(k.Thread()), count, k.Threads(), func(i ptx.Value) {
			latest.Set(i.Add(1).Where(p.token(i).Ge(v.FirstTime), latest))
		})
		newest := p.blockMax(latest)
		ended := newest.Eq(count)
		paired := count.Lt(begin.Add(2)).Or(p.token(count.Max(2).Sub(2)).Ge(v.FirstTime))
		closing := ended.And(paired.Not())
		last := p.token(newest.Max(1).Sub(1))
		textFrom.Set(number(v.FirstTime).Where(opening, number(v.End).Where(closing, 0)))
		timesFrom.Set(last.Where(closing, last.Add(1)).Where(newest.Ne(0), v.FirstTime))
		timesLimit.Set(p.header[record.MaxFirstTime].Add(v.FirstTime+1).Min(v.Size).Where(opening, number(0).Where(ended.And(paired), v.Size)))
	})
	allowed := p.between(textFrom, v.FirstTime).join(p.between(timesFrom, timesLimit), ptx.Value.Or).without(p.loadMask(suppressed))
	for _, ban := range []struct {
		token int
		when  ptx.Value
	}{{v.Blank, opening}, {v.End, opening}, {v.NoTimes, times}} {
		allowed = allowed.without(p.between(ban.token, number(ban.token+1).Where(ban.when, 0)))
	}
	return allowed
}

// choose acts on the row at a sequence's last token.
func (p picker) choose(allowed tokenMask) {
	k, v := p.k, p.Vocabulary
	p.allow(allowed)
	best := p.checked(p.scan(0, v.Size, nil))
	k.If(p.header[record.Times].Ne(0), func() {
		onlyTimes := allowed.join(p.between(v.FirstTime, v.Size), ptx.Value.And)
		p.allow(onlyTimes)
		times := p.scan(v.FirstTime, v.Size, nil)
		k.IfElse(times.logSum().Gt(best.peak).Or(best.id.Ge(v.FirstTime)), func() { best.set(times) }, func() { p.allow(allowed) })
	})
	k.IfElse(p.header[record.Candidates].Ne(0), func() { p.report(best) }, func() { p.extend(best) })
}

// report records the likeliest tokens, and retires the row.
func (p picker) report(best summary) {
	k, count := p.k, p.header[record.Candidates]
	logSum := k.Var(ptx.F32, best.logSum())
	k.For(0, count, 1, func(i ptx.Value) {
		k.If(i.Ne(0), func() {
			p.ban(best.id)
			best.set(p.scan(0, p.Vocabulary.Size, nil))
		})
		pair := p.field(p.Candidates()).At(i, 8)
		pair.StoreIf(p.leader, best.id)
		pair.Plus(4).StoreIf(p.leader, best.peak.Sub(logSum).Where(best.total.Gt(0), math.Inf(-1)))
	})
	p.field(record.Reported).StoreIf(p.leader, count)
	p.advance(count.Eq(0))
}

// extend appends the best token or a sampled one, if there is room.
func (p picker) extend(best summary) {
	k, temperature := p.k, p.header[record.Temperature].As(ptx.F32)
	token, logit := k.Var(ptx.U32, best.id), k.Var(ptx.F32, best.peak)
	k.If(temperature.Gt(0), func() {
		seed, inverse := mix(p.position.MulAdd(0x9e3779b9, p.header[record.Seed])), temperature.Reciprocal()
		token.Set(p.scan(0, p.Vocabulary.Size, func(id, logit ptx.Value) ptx.Value { return logit.MulAdd(inverse, gumbel(seed, id)) }).id)
		logit.Set(p.logit(token))
	})
	longer, limit := p.length.Add(1), p.header[record.Limit]
	k.If(p.leader.And(p.length.Lt(limit)), func() {
		p.field(p.Tokens()).At(p.length, 4).Store(token)
		p.field(p.LogProbs()).At(p.length, 4).Store(logit.Sub(best.logSum()))
		p.field(record.Length).Store(longer)
	})
	goesOn := longer.Lt(limit).And(token.Ne(p.Vocabulary.End))
	p.field(record.Done).StoreIf(p.leader.And(goesOn.Not()), k.Var(ptx.U32, 1))
	p.advance(goesOn)
}

// gumbel is backend.Gumbel, given the mix of its seed and position.
func gumbel(seed, id ptx.Value) ptx.Value {
	uniform := mix(seed.Add(id)).Shr(9).To(ptx.F32).Add(0.5).Mul(1.0 / (1 << 23))
	// The winners lie near 1, where the card's logarithm is coarse and a series is not.
	gap := uniform.Neg().Add(1)
	series := gap.MulAdd(0.25, 1.0/3).MulAdd(gap, 0.5).MulAdd(gap, 1).Mul(gap)
	return series.Where(gap.Lt(1.0/32), uniform.Log2().Mul(-math.Ln2)).Log2().Mul(-math.Ln2)
}

func mix(x ptx.Value) ptx.Value {
	x = x.Xor(x.Shr(16)).Mul(0x85ebca6b)
	x = x.Xor(x.Shr(13)).Mul(0xc2b2ae35)
	return x.Xor(x.Shr(16))
}
