package ptxsim

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// statement is one instruction as it is written.
type statement struct {
	text string
	// guard is the predicate that the instruction runs under, or under the negation of.
	guard   string
	negated bool
	// name and modifiers are the opcode, split at its dots.
	name      string
	modifiers []string
	operands  []operand
}

// operand is a register, literal or label; a {vector} of them; an [address+offset];
// or a [map, {coordinates}].
type operand struct {
	names   []string
	address bool
	offset  int64
}

func (s *statement) has(modifiers ...string) bool {
	return slices.ContainsFunc(s.modifiers, func(m string) bool { return slices.Contains(modifiers, m) })
}

// body is the inside of an entry.
type body struct {
	statements []statement
	labels     map[string]int
	// widths are the registers' bits, by their name without its number.
	widths map[string]int
}

var (
	registerPattern = regexp.MustCompile(`^\.reg\s+\.(\w+)\s+(%[a-z]+)<\d+>$`)
	labelPattern    = regexp.MustCompile(`^([\w$]+):\s`)
	operandPattern  = regexp.MustCompile(`\[[^\]]*\]|\{[^}]*\}|[^,\s][^,]*`)
)

func parseBody(text string) body {
	b := body{labels: map[string]int{}, widths: map[string]int{}}
	for text := range strings.SplitSeq(text, ";") {
		text = strings.TrimSpace(text)
		for strings.Contains(text, ":") {
			label := labelPattern.FindStringSubmatch(text + " ")
			if label == nil {
				break
			}
			b.labels[label[1]] = len(b.statements)
			text = strings.TrimSpace(text[len(label[1])+1:])
		}
		switch {
		case text == "" || strings.HasPrefix(text, ".pragma"):
		case text[0] == '.':
			declaration := registerPattern.FindStringSubmatch(text)
			if declaration == nil {
				failf("unknown declaration %q", text)
			}
			b.widths[declaration[2]] = kinds[declaration[1]].bits
		default:
			b.statements = append(b.statements, parseStatement(text))
		}
	}
	return b
}

func parseStatement(text string) statement {
	words := strings.Fields(text)
	s := statement{text: strings.Join(words, " ")}
	if guard, guarded := strings.CutPrefix(words[0], "@"); guarded && len(words) > 1 {
		s.guard, s.negated = strings.CutPrefix(guard, "!")
		words = words[1:]
	}
	opcode := strings.Split(words[0], ".")
	s.name, s.modifiers = opcode[0], opcode[1:]
	for _, text := range operandPattern.FindAllString(strings.Join(words[1:], ""), -1) {
		s.operands = append(s.operands, parseOperand(text))
	}
	return s
}

func parseOperand(text string) operand {
	inside := strings.Trim(text, "{}[]")
	if text[0] != '[' {
		return operand{names: strings.Split(inside, ",")}
	}
	base, offset, found := strings.Cut(inside, "+")
	o := operand{names: strings.Split(strings.Replace(base, "{", "", 1), ","), address: true}
	if found {
		o.offset = int64(parseLiteral(offset))
	}
	return o
}

// parseLiteral returns the bits of an integer, or of an f32 in the form 0f3F800000.
func parseLiteral(text string) uint64 {
	digits := text
	if hex, isFloat := strings.CutPrefix(text, "0f"); isFloat {
		digits = "0x" + hex
	}
	if signed, err := strconv.ParseInt(digits, 0, 64); err == nil {
		return uint64(signed)
	}
	unsigned, err := strconv.ParseUint(digits, 0, 64)
	if err != nil {
		failf("unknown operand %q", text)
	}
	return unsigned
}

// kind is a PTX type. Its class is 'b', 'u', 's', 'f', 'h' for a pair of f16,
// 'e' for e4m3, or 'p'.
type kind struct {
	class byte
	bits  int
}

var kinds = map[string]kind{
	"pred": {'p', 1}, "b16": {'b', 16}, "b32": {'b', 32}, "b64": {'b', 64},
	"u8": {'u', 8}, "u16": {'u', 16}, "u32": {'u', 32}, "u64": {'u', 64}, "s8": {'s', 8}, "s32": {'s', 32},
	"f16": {'f', 16}, "f32": {'f', 32}, "f16x2": {'h', 32}, "e4m3": {'e', 8},
}

// extend widens the low bits of v to 64, as the kind's sign asks.
func (k kind) extend(v uint64) uint64 {
	shift := uint(64-k.bits) & 63
	if k.class == 's' {
		return uint64(int64(v<<shift) >> shift)
	}
	return v << shift >> shift
}

// kind returns the statement's i-th type.
func (s *statement) kind(i int) kind {
	for _, modifier := range s.modifiers {
		if k, ok := kinds[modifier]; ok {
			if i--; i < 0 {
				return k
			}
		}
	}
	failf("a type is missing or unknown")
	return kind{}
}

// allow fails if the statement has a modifier that is neither listed nor a type.
func (s *statement) allow(modifiers ...string) {
	for _, m := range s.modifiers {
		if _, isKind := kinds[m]; !isKind && !slices.Contains(modifiers, m) {
			failf("unknown modifier .%s", m)
		}
	}
}
