package app

import "testing"

func TestSearchIgnoresCaseAccentsAndKindsOfMark(t *testing.T) {
	text := fold(" À la Réunion, don’t go.  Straße\nnach Łódź. Cafe\u0301 か が")
	for query, want := range map[string]string{
		"reunion": "Réunion", "RÉUNION": "Réunion", "don't": "don’t", "go. strasse nach": "go.  Straße\nnach", "lodz": "Łódź",
		"café": "Cafe\u0301", "a la": "À la", "が": "が", "reunions": "",
	} {
		expect(t, text.find(fold(query).folded).Match, want)
	}
}
