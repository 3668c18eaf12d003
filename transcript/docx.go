package transcript

import (
	"archive/zip"
	"cmp"
	"encoding/xml"
	"io"
	"strings"
	"time"
)

const (
	officeSchemas = "http://schemas.openxmlformats.org/"
	wordSchema    = `xmlns:w="` + officeSchemas + `wordprocessingml/2006/main"`
	wordType      = "application/vnd.openxmlformats-officedocument.wordprocessingml."
)

// docxParts are the files of a document, up to the start of its text. Styles let a reader restyle or hide all times at once.
var docxParts = [][2]string{
	{"[Content_Types].xml", `<Types xmlns="` + officeSchemas + `package/2006/content-types">` +
		`<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>` +
		`<Override PartName="/word/document.xml" ContentType="` + wordType + `document.main+xml"/>` +
		`<Override PartName="/word/styles.xml" ContentType="` + wordType + `styles+xml"/></Types>`},
	{"_rels/.rels", docxLink("officeDocument", "word/document.xml")},
	{"word/_rels/document.xml.rels", docxLink("styles", "styles.xml")},
	{"word/styles.xml", `<w:styles ` + wordSchema + `><w:docDefaults>` +
		`<w:rPrDefault><w:rPr><w:rFonts w:ascii="Calibri" w:hAnsi="Calibri"/><w:sz w:val="22"/><w:szCs w:val="22"/></w:rPr></w:rPrDefault>` +
		`<w:pPrDefault><w:pPr><w:spacing w:after="160" w:line="276" w:lineRule="auto"/></w:pPr></w:pPrDefault></w:docDefaults>` +
		docxStyle("Time", `<w:color w:val="595959"/>`) + docxStyle("Speaker", `<w:b/><w:bCs/>`) +
		docxStyle("Doubtful", `<w:u w:val="dotted"/><w:shd w:val="clear" w:color="auto" w:fill="FFF2A8"/>`) + `</w:styles>`},
	{"word/document.xml", `<w:document ` + wordSchema + `><w:body>`},
}

func docxLink(kind, target string) string {
	return `<Relationships xmlns="` + officeSchemas + `package/2006/relationships"><Relationship Id="rId1" Type="` +
		officeSchemas + `officeDocument/2006/relationships/` + kind + `" Target="` + target + `"/></Relationships>`
}

func docxStyle(name, look string) string {
	return `<w:style w:type="character" w:customStyle="1" w:styleId="` + name + `"><w:name w:val="` + name + `"/><w:qFormat/><w:rPr>` + look + `</w:rPr></w:style>`
}

// docxEncoder writes a Word document with the paragraphs of txt, each with its time and its speaker. It keeps its first error.
type docxEncoder struct {
	archive *zip.Writer
	body    io.Writer
	err     error
	// prose only says where paragraphs end.
	prose       proseEncoder
	rightToLeft bool
}

func newDOCXEncoder(out io.Writer, options Options) *docxEncoder {
	e := &docxEncoder{archive: zip.NewWriter(out), prose: proseEncoder{options: options}}
	for _, part := range docxParts {
		if e.err == nil { // With a fixed date, the same text gives the same file.
			e.body, e.err = e.archive.CreateHeader(&zip.FileHeader{Name: part[0], Method: zip.Deflate, Modified: time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)})
			e.write(xml.Header, part[1])
		}
	}
	return e
}

func (e *docxEncoder) write(markup ...string) {
	if e.err == nil {
		_, e.err = io.WriteString(e.body, strings.Join(markup, ""))
	}
}

func (e *docxEncoder) add(segment Segment) error {
	p, text, style := &e.prose, oneLine(segment.Text), ""
	shown := text
	if segment.leftOut() {
		shown, style = leftOutMark(segment), "Doubtful"
	} else if segment.Doubtful != "" {
		style = "Doubtful"
	}
	if shown == "" {
		return nil
	}
	e.rightToLeft = segment.runsRightToLeft(e.rightToLeft)
	if p.length == 0 || p.options.BySegment || p.endsParagraph(segment) {
		e.startParagraph(segment)
	} else if segment.leftOut() || p.marked || needsSpace(p.previous.Text, segment.Text) {
		e.run("", " ", "")
	}
	e.run(style, shown, segment.Language)
	p.length += max(1, cells(text))
	p.previous, p.previous.Text, p.marked = segment, text, segment.leftOut()
	return e.err
}

func (e *docxEncoder) startParagraph(segment Segment) {
	if e.prose.length > 0 {
		e.write("</w:p>")
	}
	e.prose.length = 0
	if e.write("<w:p>"); e.rightToLeft {
		e.write("<w:pPr><w:bidi/></w:pPr>")
	}
	e.run("Time", "["+proseStamp(segment.Start)+"] ", "")
	if speaker := oneLine(segment.Speaker); speaker != "" {
		e.run("Speaker", speaker+": ", "")
	}
}

// run writes text in a style and a language, of which either may be "". The language is for the spelling checker.
func (e *docxEncoder) run(style, text, language string) {
	escape := func(text string) string {
		var escaped strings.Builder
		_ = xml.EscapeText(&escaped, []byte(text)) // a Builder does not fail
		return escaped.String()
	}
	if e.write("<w:r><w:rPr>"); style != "" {
		e.write(`<w:rStyle w:val="`, style, `"/>`)
	}
	script := "val"
	if strings.ContainsFunc(text, isRightToLeft) {
		script = "bidi"
		e.write("<w:rtl/>")
	} else if strings.HasPrefix(language, "zh") || language == "ja" || language == "ko" {
		script = "eastAsia"
	}
	if language != "" {
		e.write(`<w:lang w:`, script, `="`, escape(language), `"/>`)
	}
	e.write(`</w:rPr><w:t xml:space="preserve">`, escape(text), "</w:t></w:r>")
}

func (e *docxEncoder) flush() error { return e.err }

func (e *docxEncoder) finish(Info) error {
	if e.prose.length == 0 {
		e.write("<w:p>")
	}
	e.write("</w:p></w:body></w:document>")
	return cmp.Or(e.err, e.archive.Close())
}
