package cuda

import (
	"math"

	"github.com/whisper/whisper/backend"
	"github.com/whisper/whisper/kernels"
	"github.com/whisper/whisper/kernels/ptx"
	"github.com/whisper/whisper/quant"
)

// advanceKernel ends a step as backend.Search says. A block has one search.
//
// Parameters: logits (F32), the suppressed tokens, the prompts, the embedding and the first LSTM
// layer's input (both F16), the tokens and the ratings (both [index][rows]), records.
type advanceKernel struct{ searchShape }

type advancer struct {
	searchShape
	logitScanner
	row, leader ptx.Value
	at          ptx.Pointer
	record      []ptx.Value
	// all summarises the tokens' logits, and moves the durations'.
	all, moves summary
}

// Generate implements kernels.Generator.
func (g advanceKernel) Generate(tier kernels.Tier) (*ptx.Program, error) {
	k := ptx.New("search_advance", ptx.Options{Target: tier.Target(), Threads: min(1024, quant.RoundUp(quant.CeilDiv(g.tokens, 12), ptx.WarpSize))})
	a := advancer{searchShape: g.searchShape, row: k.Block(ptx.Y), leader: k.Thread().Eq(0)}
	a.logitScanner = newLogitScanner(k, k.Pointer().At(a.row, 4*g.logitColumns()), g.maskWords())
	suppressed, prompt := k.Pointer().At(a.row, 4*g.maskWords()), k.Pointer().At(a.row, 4*promptWords)
	embedding, input, tokens, ratings := k.Pointer().Constant(), k.Pointer().At(a.row, 4*g.width), k.Pointer(), k.Pointer()
	a.allow(a.between(0, g.tokens))
	a.at, a.record = awaitSearch(k)
	a.moves = a.scanDurations()
	a.all = a.scan(0, g.tokens, nil) // Its barriers come between the record's loads and its stores.
	k.ReturnIf(a.record[searchFrame].Ge(a.record[searchEnd]))

	token, prompted := k.Var(ptx.U32, 0), a.record[searchPrompted]
	priming := prompted.Lt(a.record[searchPrompt])
	k.IfElse(priming, func() {
		token.Set(prompt.At(prompted, 4).Load(ptx.U32))
		a.rate(ratings.At(prompted.MulAdd(g.rows, a.row), 4*g.ratingWords()), token)
		a.set(searchPrompted, prompted.Add(1))
	}, func() { token.Set(a.pick(suppressed, tokens)) })

	fed := priming.Or(token.Ne(g.tokens - 1))
	a.set(searchFed, k.Var(ptx.U32, 1).Where(fed, 0))
	k.For(k.Thread(), g.width/8, k.Threads(), func(piece ptx.Value) {
		input.At(piece, 16).Store(embedding.At(token, 2*g.width).At(piece, 16).LoadVector(ptx.U32, 4)...)
	})
	k.If(a.all.total.Add(a.moves.total).Lt(math.Inf(1)).Not(), func() {
		a.set(searchDamaged, 1)
		a.set(searchFrame, a.record[searchEnd])
	})
	return k.Build()
}

func (a advancer) set(field int, value ptx.Operand) {
	a.at.Plus(4*field).StoreIf(a.leader, a.k.Var(ptx.U32, value))
}

func (a advancer) durationLogit(i int) ptx.Value {
	return a.logits.Plus(4 * (a.tokens + i)).Load(ptx.F32)
}

func (a advancer) scanDurations() summary {
	s := summary{a.k.Var(ptx.F32, noLogit), a.k.Var(ptx.U32, 0), a.k.Var(ptx.F32, 0)}
	var logits []ptx.Value
	for i := range a.durations {
		logits = append(logits, a.durationLogit(i))
		s.id, s.peak = s.id.Where(logits[i].Le(s.peak), i), s.peak.Max(logits[i])
	}
	for _, logit := range logits {
		s.total = s.total.Add(exp(logit.Sub(s.peak)))
	}
	return s
}

// rate writes a token's backend.Rating.
func (a advancer) rate(to ptx.Pointer, token ptx.Value) {
	a.k.If(a.leader, func() {
		to.Store(a.logProb(token, a.all))
		to.Plus(4).Store(a.logProb(a.k.Var(ptx.U32, a.tokens-1), a.all))
		for i := range a.durations {
			to.Plus(8 + 4*i).Store(a.durationLogit(i).Sub(a.moves.logSum()))
		}
	})
}

// pick returns the likeliest token that is not suppressed, emits it unless it is the blank, and moves on.
func (a advancer) pick(suppressed, tokens ptx.Pointer) ptx.Value {
	k, token := a.k, a.k.Var(ptx.U32, a.all.id)
	k.If(suppressed.At(token.Div(32), 4).Load(ptx.U32).Shr(token.Rem(32)).And(1).Ne(0), func() {
		a.allow(a.between(0, a.tokens).without(a.loadMask(suppressed)))
		token.Set(a.scan(0, a.tokens, nil).id)
	})
	frame, count, repeats, said := a.record[searchFrame], a.record[searchTokens], a.record[searchRepeats].Add(1), token.Ne(a.tokens-1)
	duration := a.moves.id.Where(said.And(repeats.Lt(backend.MaxTokensPerFrame)), a.moves.id.Max(1))
	k.If(said, func() {
		tokens.At(count.MulAdd(a.rows, a.row), 4*tokenWords).StoreIf(a.leader, token, frame, duration, a.logProb(token, a.all).As(ptx.U32))
		a.set(searchTokens, count.Add(1))
	})
	a.set(searchRepeats, repeats.Where(duration.Eq(0), 0))
	a.set(searchFrame, frame.Add(duration))
	return token
}
