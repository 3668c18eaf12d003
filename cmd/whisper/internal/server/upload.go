package server

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"mime/multipart"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/whisper/whisper/cmd/whisper/internal/webcheck"
	"github.com/whisper/whisper/disk"
)

// The limits on a form, beside its file.
const (
	maxParts     = 2048    // each keyword is one
	maxFieldText = 1 << 20 // bytes, of all fields together: a prompt may be hours of text
)

// upload is a form whose file is kept on the disk, since fields may come after it, and
// some containers cannot be decoded without seeking.
type upload struct {
	// fields has the elements of "name[]" under "name".
	fields url.Values
	file   *os.File
	// room is for more field text, and referenceRoom for more samples of voices.
	room, referenceRoom int64
}

// receive reads a request to its end. The caller closes the upload, even after an error.
func (u *upload) receive(w *response, r *http.Request, limits Limits) error {
	if err := webcheck.LimitBody(w, r, limits.Upload, min(limits.Stall, limits.ReadTime)); err != nil {
		return err
	}
	body := &timedBody{ReadCloser: r.Body, start: time.Now(), limit: limits.ReadTime}
	r.Body = body
	form, err := r.MultipartReader()
	if err != nil {
		return webcheck.Refuse(http.StatusBadRequest, "the request must be multipart/form-data")
	}
	u.fields, u.room, u.referenceRoom = url.Values{}, maxFieldText, maxReferenceText
	if err := u.readParts(form); err != nil {
		return blameClient(cmp.Or(body.refusal, err), "the form is damaged or cut off")
	}
	// The server notices a dropped connection only once the body has been read to its end.
	if _, err := io.Copy(io.Discard, r.Body); err != nil {
		return blameClient(err, "the request is cut off")
	}
	if u.file == nil {
		return badField("file", "the form has no file")
	}
	_, err = u.file.Seek(0, io.SeekStart)
	return err
}

func (u *upload) readParts(form *multipart.Reader) error {
	for range maxParts + 1 {
		part, err := form.NextPart()
		if err == io.EOF { //nolint:errorlint // a wrapped EOF is a form that was cut off
			return nil
		}
		if err != nil {
			return err
		}
		if part.FormName() == "file" {
			err = u.readFile(part)
		} else {
			err = u.readField(part)
		}
		if err != nil {
			return err
		}
	}
	return webcheck.Refuse(http.StatusRequestEntityTooLarge, "the form has more than %d parts", maxParts)
}

func (u *upload) readFile(part io.Reader) (err error) {
	if u.file != nil {
		return badField("file", "the form has more than one file")
	}
	if u.file, err = disk.Temp(); err == nil {
		_, err = io.Copy(u.file, part)
	}
	return err
}

func (u *upload) readField(part *multipart.Part) error {
	name := strings.TrimSuffix(part.FormName(), "[]")
	room, what, limit := &u.room, "fields", maxFieldText
	if name == referencesField {
		room, what, limit = &u.referenceRoom, referencesField, maxReferenceText
	}
	text, err := io.ReadAll(io.LimitReader(part, *room+1))
	if *room -= int64(len(name) + len(text)); *room < 0 {
		return webcheck.Refuse(http.StatusRequestEntityTooLarge, "the form's %s are longer than the limit of %d bytes", what, limit)
	}
	u.fields.Add(name, string(text))
	return err
}

func (u *upload) close() {
	if u.file != nil {
		_ = u.file.Close() // all that it held has been used
	}
}

// blameClient makes a 400 of an error in reading what a client sent, unless it has a
// status already, or is the fault of the server's disk.
func blameClient(err error, what string) error {
	_, refused := errors.AsType[*webcheck.RefusalError](err)
	_, onDisk := errors.AsType[*fs.PathError](err)
	if refused || onDisk || errors.Is(err, context.Canceled) || errors.Is(err, errGone) {
		return err
	}
	return webcheck.Refuse(http.StatusBadRequest, "%s: %v", what, err)
}

// timedBody keeps a trickle of bytes from holding a place in the queue for ever.
type timedBody struct {
	io.ReadCloser
	start time.Time
	limit time.Duration
	// refusal is kept since multipart takes any error within a part's header for a malformed header.
	refusal error
}

func (b *timedBody) Read(data []byte) (n int, err error) {
	if b.refusal == nil && time.Since(b.start) > b.limit {
		b.refusal = webcheck.Refuse(http.StatusRequestTimeout, "the upload took longer than the limit of %v", b.limit)
	}
	if b.refusal != nil {
		return 0, b.refusal
	}
	if n, err = b.ReadCloser.Read(data); webcheck.Status(err) != http.StatusInternalServerError {
		b.refusal = err
	}
	return n, err
}
