package backend

import (
	"slices"
	"testing"
)

func TestThinningStandsForEveryPosition(t *testing.T) {
	const positions = 12
	for thin, want := range map[Thinning][][2]int{
		{Whole: 2, Stride: 4}:  {{0, 1}, {1, 1}, {4, 4}, {8, 4}, {11, 2}},
		{Whole: 1, Stride: 5}:  {{0, 1}, {3, 5}, {8, 5}, {11, 1}},
		{Whole: 0, Stride: 99}: {{6, 12}},
	} {
		got := make([][2]int, thin.Rows(positions))
		for row := range got {
			got[row][0], got[row][1] = thin.Place(row, positions)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%+v has the positions and counts %v, want %v", thin, got, want)
		}
	}
	for _, thin := range []Thinning{{}, {Whole: 3}, {Whole: positions + 5, Stride: 4}} {
		if position, count := thin.Place(positions-1, positions); thin.Rows(positions) != positions || position != positions-1 || count != 1 {
			t.Errorf("%+v is not the whole window", thin)
		}
	}
}
