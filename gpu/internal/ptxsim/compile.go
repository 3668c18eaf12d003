package ptxsim

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/whisper/whisper/gpu/internal/driver"
)

// program is a decoded kernel.
type program struct {
	name         string
	target       int
	maxThreads   int
	minBlocks    int
	clusterSize  int
	sharedLimit  int
	parameters   []int // as driver.ParameterOffsets gives them
	instructions []instruction

	// registers is the size of a warp's register file. Literals and special
	// registers have a place in it, so that all operands are read alike.
	registers int
	literals  map[int]uint64
	specials  map[string]int
	// granule is the size of the smallest store to shared memory.
	granule int
}

// action does an instruction for the lanes in a mask.
type action func(w *warp, mask uint32)

type instruction struct {
	text    string
	guard   int // a register, or -1
	negated bool
	action  action
}

// decoders are the known instructions, apart from those that operation gives.
var decoders = map[string]func(*decoder) action{
	"bra": (*decoder).branch, "ret": (*decoder).exit,
	"bar": (*decoder).barrier, "barrier": (*decoder).clusterBarrier, "mbarrier": (*decoder).mbarrier, "fence": (*decoder).fence,
	"shfl": (*decoder).shuffle, "vote": (*decoder).vote, "match": (*decoder).match,
	"mov": (*decoder).move, "cvta": (*decoder).genericAddress, "mapa": (*decoder).mapAddress,
	"ld": (*decoder).load, "st": (*decoder).store, "atom": (*decoder).atomic, "red": (*decoder).reduce, "cp": (*decoder).copyAsync,
	"ldmatrix": (*decoder).loadMatrix, "mma": (*decoder).multiplyMatrix, "wmma": (*decoder).warpMatrix,
	"wgmma": (*decoder).warpgroupMatrix, "setmaxnreg": (*decoder).setRegisters,
	// There is no cache, and kernels run one after another, so these have nothing to do.
	"prefetch": ignore, "griddepcontrol": ignore,
}

func ignore(*decoder) action { return func(*warp, uint32) {} }

var (
	targetPattern  = regexp.MustCompile(`\.target\s+sm_(\d+)`)
	threadsPattern = regexp.MustCompile(`\.maxntid\s+(\d+)`)
	blocksPattern  = regexp.MustCompile(`\.minnctapersm\s+(\d+)`)
	clusterPattern = regexp.MustCompile(`\.reqnctapercluster\s+(\d+)`)
)

func compile(ptx, entry string) (*program, error) {
	parameters, err := driver.ParameterOffsets(ptx, entry)
	if err != nil {
		return nil, err
	}
	head, text, _ := strings.Cut(ptx, "{")
	number := func(pattern *regexp.Regexp, otherwise int) int {
		if match := pattern.FindStringSubmatch(head); match != nil {
			otherwise, _ = strconv.Atoi(match[1]) // the pattern takes only digits
		}
		return otherwise
	}
	p := &program{
		name: entry, parameters: parameters, granule: 16,
		target: number(targetPattern, 0), maxThreads: number(threadsPattern, 1024),
		minBlocks: number(blocksPattern, 1), clusterSize: number(clusterPattern, 1),
		literals: map[int]uint64{}, specials: map[string]int{},
	}
	d := &decoder{program: p, places: map[string]int{}}
	if err := catch(func() { d.body = parseBody(strings.TrimSuffix(strings.TrimSpace(text), "}")) }); err != nil {
		return nil, err
	}
	if err := catch(d.decode); err != nil {
		return nil, fmt.Errorf("%w in %q", err, d.text)
	}
	return p, nil
}

// decoder turns statements into actions, one statement at a time.
type decoder struct {
	*statement
	program *program
	body    body
	// places gives each name its index in the register file.
	places map[string]int
	// temporaries are as body.temporaries gives them, and spare the places they have left.
	temporaries map[string]int
	spare       []int
}

func (d *decoder) decode() {
	d.temporaries = d.body.temporaries()
	watched := d.body.productRegisters()
	maps.DeleteFunc(d.temporaries, func(name string, _ int) bool { return watched[name] })
	for i := range d.body.statements {
		d.statement = &d.body.statements[i]
		in := instruction{text: d.text, guard: -1, negated: d.negated}
		if d.guard != "" {
			in.guard = d.place(d.guard)
		}
		if decode, ok := decoders[d.name]; ok {
			in.action = decode(d)
		} else {
			in.action = d.arithmetic(d.operation())
		}
		in.action = d.watch(in.action, watched)
		d.program.instructions = append(d.program.instructions, in)
		for name := range d.names {
			if last, ok := d.temporaries[name]; ok && last == i {
				d.spare = append(d.spare, d.place(name))
				delete(d.temporaries, name)
			}
		}
	}
}

// names yields all that the statement names, and whether it surely overwrites it.
// What it reads comes first.
func (s *statement) names(yield func(name string, overwritten bool) bool) {
	if s.guard != "" && !yield(s.guard, false) {
		return
	}
	for i, o := range slices.Backward(s.operands) {
		for _, name := range o.names {
			if !yield(name, i == 0 && !o.address && s.guard == "") {
				return
			}
		}
	}
}

// temporaries returns the last statement of each register that is set and spent with
// no label between. Those share places, which keeps a register file in the cache.
func (b body) temporaries() map[string]int {
	starts := map[int]bool{}
	for _, target := range b.labels {
		starts[target] = true
	}
	last, born := map[string]int{}, map[string]int{}
	start := 0
	for i := range b.statements {
		if starts[i] {
			start = i
		}
		for name, overwritten := range b.statements[i].names {
			_, seen := born[name]
			if !seen {
				born[name] = i
			}
			if _, temporary := last[name]; temporary && born[name] >= start || !seen && overwritten && name[0] == '%' {
				last[name] = i
			} else {
				delete(last, name)
			}
		}
	}
	return last
}

// place returns where a register, a literal or the address of a variable is in the register file.
func (d *decoder) place(name string) int {
	place, ok := d.places[name]
	if ok {
		return place
	}
	if _, temporary := d.temporaries[name]; temporary && len(d.spare) > 0 {
		place, d.spare = d.spare[len(d.spare)-1], d.spare[:len(d.spare)-1]
	} else {
		place = d.program.registers
		d.program.registers++
	}
	d.places[name] = place
	switch {
	case name == "shared":
		d.program.literals[place] = sharedBase
	case specialRegisters[name] != nil:
		d.program.specials[name] = place
	case name[0] == 'p':
		start, _ := d.program.parameter(name)
		d.program.literals[place] = parameterBase + uint64(start)
	case name[0] == '%':
		d.width(name)
	default:
		d.program.literals[place] = parseLiteral(name)
	}
	return place
}

// width returns a mask of a register's bits.
func (d *decoder) width(name string) uint64 {
	bits := d.body.widths[strings.TrimRight(name, "0123456789")]
	if bits == 0 {
		failf("unknown register %s", name)
	}
	return 1<<bits - 1
}

func (d *decoder) operand(i int) operand {
	if i >= len(d.operands) {
		failf("an operand is missing")
	}
	return d.operands[i]
}

// vector returns the places of an operand that has that many elements.
func (d *decoder) vector(i, length int) []int {
	names := d.operand(i).names
	if len(names) != length {
		failf("operand %d has %d elements, not %d", i, len(names), length)
	}
	places := make([]int, length)
	for j, name := range names {
		places[j] = d.place(name)
	}
	return places
}

func (d *decoder) scalar(i int) int { return d.vector(i, 1)[0] }

func (d *decoder) literal(i int) uint64 { return parseLiteral(d.operand(i).names[0]) }

func (d *decoder) needs(target int) {
	if d.program.target < target {
		failf("sm_%d lacks the instruction", d.program.target)
	}
}
