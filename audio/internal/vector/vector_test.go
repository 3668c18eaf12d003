package vector

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// wholeNumbers have sums that are exact in any order.
func wholeNumbers(count int) []float32 {
	values := make([]float32, count)
	for i := range values {
		values[i] = float32(rand.IntN(101) - 50)
	}
	return values
}

func TestCombinationEqualsItsTwin(t *testing.T) {
	src := wholeNumbers(1000)
	for terms := range 45 {
		var sum Combination
		for _, weight := range wholeNumbers(terms) {
			sum.Add(rand.IntN(len(src)-Lanes+1), float64(weight))
		}
		got, want := wholeNumbers(Lanes+2), new([Lanes]float32)
		before, after := got[0], got[Lanes+1]
		sum.Apply((*[Lanes]float32)(got[1:]), src)
		combinePlain(want, src, sum.terms)
		if [Lanes]float32(got[1:]) != *want || got[0] != before || got[Lanes+1] != after {
			t.Fatalf("%d terms: got %v, want %v between %v and %v", terms, got, want, before, after)
		}
	}
}

func TestDotEqualsItsTwin(t *testing.T) {
	for length := range 10 * DotStep {
		weights, values := wholeNumbers(length), wholeNumbers(length + 9)[length%7:]
		if got, want := Dot(weights, values), dotPlain(weights, values); got != want {
			t.Fatalf("length %d: got %v, want %v", length, got, want)
		}
	}
}

func wholeRows(count int) []Row {
	rows := make([]Row, count)
	for i := range rows {
		rows[i] = Row(wholeNumbers(len(Row{})))
	}
	return rows
}

func TestRowSumsEqualTheirTwins(t *testing.T) {
	for rows := 0; rows <= 4*ProductRows; rows += ProductRows {
		for terms := range 33 {
			got := wholeRows(rows + 2)
			want, weights, src := slices.Clone(got), wholeRows(rows+terms), wholeRows(rows+terms)
			AddProduct(got[1:][:rows], weights, src[:terms])
			if addProductPlain(want[1:][:rows], weights, src[:terms]); !slices.Equal(got, want) {
				t.Fatalf("a product of %d rows and %d terms differs", rows, terms)
			}
			AddFiltered(got[1:][:rows], weights[:terms], src)
			if addFilteredPlain(want[1:][:rows], weights[:terms], src); !slices.Equal(got, want) {
				t.Fatalf("a filter of %d rows and %d taps differs", rows, terms)
			}
		}
	}
}

func TestSampleConversionsEqualTheirTwins(t *testing.T) {
	for length := range 10 * sampleStep {
		got, pairs, data := wholeNumbers(length+2), wholeNumbers(2*length), make([]byte, 2*length)
		want := slices.Clone(got)
		MixPairs(got[1:][:length], pairs, 0.5, -3)
		if mixPairsPlain(want[1:][:length], pairs, 0.5, -3); !slices.Equal(got, want) {
			t.Fatalf("a mix gives %v, want %v", got, want)
		}
		for i := range data {
			data[i] = byte(rand.Uint32())
		}
		FromInt16(got[1:][:length], data)
		if fromInt16Plain(want[1:][:length], data); !slices.Equal(got, want) {
			t.Fatalf("%v gives %v, want %v", data, got, want)
		}
	}
}

func TestFiltersEqualTheirTwins(t *testing.T) {
	const period = 12
	for length := range 4 * sampleStep {
		got, a, b := wholeNumbers(period+length+1), wholeNumbers(length), wholeNumbers(length)
		want := slices.Clone(got)
		MultiplyAdd(got[period:][:length], a, b)
		if multiplyAddPlain(want[period:][:length], a, b); !slices.Equal(got, want) {
			t.Fatalf("products give %v, want %v", got, want)
		}
		for i := range a {
			a[i] = float32(i%3 - 1)
		}
		AddEcho(got[period:][:length], got, a, 1, -2, 3)
		if addEchoPlain(want[period:][:length], want, a, 1, -2, 3); !slices.Equal(got, want) {
			t.Fatalf("an echo gives %v, want %v", got, want)
		}
		Limit(got[period:][:length], b, 1.0/32)
		if limitPlain(want[period:][:length], b, 1.0/32); !slices.Equal(got, want) {
			t.Fatalf("a limit gives %v, want %v", got, want)
		}
	}
}
