package main

import (
	"fmt"
	"slices"
	"strconv"
	"sync"

	"github.com/whisper/whisper/cmd/whisper/internal/wording"
	"github.com/whisper/whisper/transcript"
)

// ruleReport finds which rules of --replace match in a whole run. It is safe for concurrent use.
type ruleReport struct {
	rules   []transcript.Replacement
	matched sync.Map // of the rules that did
}

// watchRules returns a report that hears of each match under the options.
func watchRules(options *transcript.Options) *ruleReport {
	report := &ruleReport{rules: options.Replacements}
	options.OnReplace = func(rule transcript.Replacement) { report.matched.Store(rule, true) }
	return report
}

// summarize shows a rule that matched, since nothing in a table tells that its columns are swapped. It names those that matched nothing.
func (r *ruleReport) summarize(notice func(message string)) {
	const mostNamed = 50 // a glossary may have thousands
	applied := func(rule transcript.Replacement) bool {
		_, matched := r.matched.Load(rule)
		return matched
	}
	if i := slices.IndexFunc(r.rules, applied); i >= 0 {
		notice(fmt.Sprintf("--replace: made corrections such as %q => %q", r.rules[i].From, r.rules[i].To))
	}
	var idle []string
	for _, rule := range r.rules {
		if _, seen := r.matched.LoadOrStore(rule, true); !seen {
			idle = append(idle, strconv.Quote(rule.From))
		}
	}
	if len(idle) > 0 {
		notice("--replace: nothing matched " + wording.Some(idle, mostNamed))
	}
}
