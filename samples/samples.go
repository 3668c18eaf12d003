// Package samples holds the one sample that the program itself uses.
package samples

import _ "embed" // for the directives

// Ferry is 83 s of synthetic English speech in Opus, and FerryText is what it says.
var (
	//go:embed timed/ferry.opus
	Ferry string
	//go:embed timed/ferry.txt
	FerryText string
)
