package main

import (
	"testing"
	"time"
)

func TestParseTime(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"": 0, "90": 90 * time.Second, ".5": time.Second / 2, "1:30": 90 * time.Second, "90:00": 90 * time.Minute,
		"1:02:03.25": 3723250 * time.Millisecond, "00:00:01,001": 1001 * time.Millisecond, "1m30s": 90 * time.Second,
	} {
		if got, err := parseTime(text); got != want || err != nil {
			t.Errorf("%q gave %v and %v, want %v", text, got, err, want)
		}
	}
	for _, text := range []string{"1:75", "1:2:3:4", "1,500", ":30", "NaN", "1e99", "99999999999"} {
		if got, err := parseTime(text); err == nil {
			t.Errorf("%q was read as %v", text, got)
		}
	}
}
