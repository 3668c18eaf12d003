package transcript

import (
	"archive/zip"
	"encoding/xml"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const (
	markupText    = `</w:t></w:r><w:fldSimple w:instr="DATE"/> &amp; ]]> {PAGE} _x0041_ "1 < 2"`
	docxParagraph = "[00:00:00] We land. [a voice without words, 00:00:02 to 00:00:09] At [six].\n[00:00:10] Ben: Or so.\n" +
		"[00:01:00] <b>&: " + markupText + " one two\n[00:02:00] שלום לכם.\n"
)

func docxSample(t *testing.T) string {
	t.Helper()
	transcript := withDoubts()
	transcript.Add(Segment{Start: 60, End: 61, Speaker: "<b>&", Language: `"/><`, Text: markupText + " one\x00\n\x1btwo"})
	transcript.Add(Segment{Start: 120, End: 121, Language: "he", Text: " שלום לכם."})
	return write(t, transcript, DOCX, Options{})
}

func TestDOCXHoldsTextAsText(t *testing.T) {
	file := docxSample(t)
	archive, err := zip.NewReader(strings.NewReader(file), int64(len(file)))
	if err != nil {
		t.Fatal(err)
	}
	var document struct {
		Paragraphs []struct {
			RightToLeft *struct{} `xml:"pPr>bidi"`
			Runs        []struct {
				Text  string `xml:"t"`
				Style struct {
					Name string `xml:"val,attr"`
				} `xml:"rPr>rStyle"`
			} `xml:"r"`
		} `xml:"body>p"`
	}
	for _, part := range archive.File {
		data, _ := fs.ReadFile(archive, part.Name)
		if err := xml.Unmarshal(data, &document); err != nil {
			t.Fatalf("%s: %v", part.Name, err)
		}
	}
	text, styled := "", map[string]string{}
	for i, paragraph := range document.Paragraphs {
		for _, run := range paragraph.Runs {
			text += run.Text
			styled[run.Style.Name] += run.Text
		}
		text += "\n"
		expect(t, paragraph.RightToLeft != nil, i == 3)
	}
	expect(t, text, docxParagraph)
	expect(t, styled["Doubtful"], "[a voice without words, 00:00:02 to 00:00:09]At [six].Or so.")
	expect(t, styled["Speaker"], "Ben: <b>&: ")
	expect(t, docxSample(t) == file, true)
}

func TestLibreOfficeReadsDOCX(t *testing.T) {
	office, err := exec.LookPath("soffice")
	if err != nil {
		t.Skip("needs LibreOffice, which is too large to require")
	}
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "a.docx"), []byte(docxSample(t)), 0o666); err != nil {
		t.Fatal(err)
	}
	convert := exec.CommandContext(t.Context(), office, "-env:UserInstallation=file:///"+strings.TrimPrefix(filepath.ToSlash(dir), "/"),
		"--headless", "--convert-to", "txt:Text (encoded):UTF8", "a.docx")
	convert.Dir = dir
	if out, err := convert.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	text, _ := os.ReadFile(filepath.Join(dir, "a.txt"))
	expect(t, strings.NewReplacer("\ufeff", "", "\r", "").Replace(string(text)), docxParagraph)
}
