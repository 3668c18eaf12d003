package models

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
)

// The values that a pickle is read into, besides nil, bool, int, float64 and string. What
// Python would import, call or load is only written down, so nothing in the file is ever run.
type (
	pickleTuple []any
	pickleList  struct{ items []any }
	// pickleDict keeps the entries whose keys are strings.
	pickleDict map[string]any
	pickleName string
	pickleCall struct {
		function  pickleName
		arguments pickleTuple
	}
	pickleReference struct{ id any }
)

// maxPickle bounds a pickle, which takes many times its size to read.
const maxPickle = 4 << 20

// unpickler reads the part of protocol 2 that torch.save writes. It keeps its first error.
type unpickler struct {
	data  []byte
	stack []any
	marks []int
	memo  map[int]any
	err   error
}

var errPickle = errors.New("its pickle is damaged")

func unpickle(data []byte) (any, error) {
	if len(data) > maxPickle {
		return nil, fmt.Errorf("its pickle is larger than the limit of %d MiB", maxPickle>>20)
	}
	u := &unpickler{data: data, memo: map[int]any{}}
	for u.err == nil {
		if code := u.number(1); code == '.' {
			value := popped[any](u)
			return value, u.err
		} else if u.err == nil {
			u.step(code)
		}
	}
	return nil, u.err
}

func (u *unpickler) step(code int) {
	push := func(value any) { u.stack = append(u.stack, value) }
	switch code {
	case 0x80: // the protocol's number
		u.take(1)
	case 'N':
		push(nil)
	case 0x88, 0x89:
		push(code == 0x88)
	case 'K':
		push(u.number(1))
	case 'M':
		push(u.number(2))
	case 'J':
		push(int(int32(u.number(4))))
	case 'G':
		push(math.Float64frombits(binary.BigEndian.Uint64(append(u.take(8), make([]byte, 8)...))))
	case 'X':
		push(string(u.take(u.number(4))))
	case 'c':
		push(pickleName(u.line() + "." + u.line()))
	case '(':
		u.marks = append(u.marks, len(u.stack))
	case ')':
		push(pickleTuple{})
	case 0x85, 0x86, 0x87:
		push(u.pop(code - 0x84))
	case 't':
		push(u.pop(u.sinceMark()))
	case ']':
		push(&pickleList{})
	case 'a':
		u.extend(u.pop(1))
	case 'e':
		u.extend(u.pop(u.sinceMark()))
	case '}':
		push(pickleDict{})
	case 's':
		u.update(u.pop(2))
	case 'u':
		u.update(u.pop(u.sinceMark()))
	case 'q':
		u.memo[u.number(1)] = top[any](u)
	case 'r':
		u.memo[u.number(4)] = top[any](u)
	case 'h':
		push(u.recall(u.number(1)))
	case 'j':
		push(u.recall(u.number(4)))
	case 'Q':
		push(pickleReference{popped[any](u)})
	case 'R':
		arguments, function := popped[pickleTuple](u), popped[pickleName](u)
		if function == "collections.OrderedDict" && len(arguments) == 0 {
			push(pickleDict{})
		} else {
			push(pickleCall{function, arguments})
		}
	case 'b': // an object's attributes, such as the versions of a state dict's modules
		u.pop(1)
	default:
		u.err = fmt.Errorf("its pickle has the instruction %#x, which is not read", code)
	}
}

func (u *unpickler) require(ok bool) bool {
	if !ok && u.err == nil {
		u.err = errPickle
	}
	return ok
}

func (u *unpickler) take(n int) (taken []byte) {
	if u.require(n >= 0 && n <= len(u.data)) {
		taken, u.data = u.data[:n:n], u.data[n:]
	}
	return taken
}

// number reads a little-endian integer of so many bytes.
func (u *unpickler) number(size int) (n int) {
	for i, b := range u.take(size) {
		n |= int(b) << (8 * i)
	}
	return n
}

func (u *unpickler) line() string {
	defer u.take(1)
	return string(u.take(bytes.IndexByte(u.data, '\n')))
}

func (u *unpickler) recall(key int) any {
	value, ok := u.memo[key]
	u.require(ok)
	return value
}

func (u *unpickler) sinceMark() (count int) {
	if last := len(u.marks) - 1; u.require(last >= 0) {
		count, u.marks = len(u.stack)-u.marks[last], u.marks[:last]
	}
	return count
}

func (u *unpickler) pop(count int) (values pickleTuple) {
	if rest := len(u.stack) - count; u.require(count >= 0 && rest >= 0) {
		values, u.stack = slices.Clone(u.stack[rest:]), u.stack[:rest]
	}
	return values
}

func top[T any](u *unpickler) (value T) {
	if u.require(len(u.stack) > 0) {
		last := u.stack[len(u.stack)-1]
		value, ok := last.(T)
		u.require(ok || last == nil && any(value) == nil)
		return value
	}
	return value
}

func popped[T any](u *unpickler) T {
	defer u.pop(1)
	return top[T](u)
}

func (u *unpickler) extend(items []any) {
	if list := top[*pickleList](u); u.err == nil {
		list.items = append(list.items, items...)
	}
}

func (u *unpickler) update(pairs []any) {
	if dict := top[pickleDict](u); u.require(u.err == nil && len(pairs)%2 == 0) {
		for pair := range slices.Chunk(pairs, 2) {
			if key, ok := pair[0].(string); ok {
				dict[key] = pair[1]
			}
		}
	}
}
