package main

import "runtime/debug"

// release is set by the linker in a release's build.
var release string

// version is the release's, or else the one that the go command takes from the tag or the commit.
func version() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
