package parakeet

import (
	"slices"

	"github.com/whisper/whisper/backend"
)

// Favour returns the bias that gives each of the spellings a bonus in nats: first for
// its first token, and later for each token that goes on with it. Neither is negative.
func Favour(spellings [][]int32, first, later float32) backend.Bias {
	var bias backend.Bias
	states := map[[2]int32]int32{}
	for _, spelling := range spellings {
		state, bonus := int32(0), first
		for _, token := range spelling {
			step := [2]int32{state, token}
			if states[step] == 0 {
				states[step] = int32(len(bias) + 1)
				bias = append(bias, backend.Edge{From: state, Token: token, To: states[step], Bonus: bonus})
			}
			state, bonus = states[step], later
		}
	}
	slices.SortFunc(bias, backend.CompareEdges)
	return bias
}
