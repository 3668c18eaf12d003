package server

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/coder/websocket"

	"github.com/whisper/whisper/cmd/whisper/internal/webcheck"
)

// AnyOrigin stands for every site.
const AnyOrigin = "*"

// ParseOrigin returns a site's address as browsers send it in the header Origin.
func ParseOrigin(text string) (string, error) {
	if text == AnyOrigin {
		return text, nil
	}
	origin := strings.ToLower(strings.TrimSuffix(text, "/"))
	parsed, err := url.Parse(origin)
	if err != nil || parsed.Host == "" || origin != parsed.Scheme+"://"+parsed.Host ||
		strings.ContainsFunc(origin, func(r rune) bool { return r == '*' || r == ',' || r > '~' }) {
		return "", fmt.Errorf("%q is not one origin in ASCII, such as https://notes.example or http://localhost:3000", text)
	}
	if usual, ok := map[string]string{"http": ":80", "https": ":443"}[parsed.Scheme]; ok {
		origin = strings.TrimSuffix(origin, usual)
	}
	return origin, nil
}

// admit checks where a request comes from, and lets a page of one of the Origins read the answer.
func (s *Server) admit(w *response, r *http.Request) error {
	if s.Key == "" && webcheck.CheckHost(r) != nil {
		return webcheck.Refuse(http.StatusForbidden, "the Host %.100q is refused: without a key the server answers only to localhost, 127.0.0.1 "+
			"and [::1], since any website can point a name of its own at this machine. To use another name, as behind a proxy or "+
			"from a container, start the server with WHISPER_API_KEY", r.Host)
	}
	w.Header().Set("Vary", "Origin")
	origin := r.Header.Get("Origin")
	if origin != "" && (slices.Contains(s.Origins, origin) || slices.Contains(s.Origins, AnyOrigin)) {
		w.Header().Set("Access-Control-Allow-Origin", origin)
		w.Header().Set("Access-Control-Expose-Headers", warningsHeader+", Retry-After")
	} else if err := webcheck.CheckOrigin(r); err != nil {
		return fmt.Errorf("%w: start the server with --allow-origin to let a site's pages in", err)
	}
	return nil
}

// isPreflight reports whether a browser asks if it may send a request. It never sends the key with that.
func isPreflight(r *http.Request) bool {
	return r.Method == http.MethodOptions && r.Header.Get("Origin") != "" && r.Header.Get("Access-Control-Request-Method") != ""
}

func allowRequest(w *response, r *http.Request) error {
	w.Header().Set("Access-Control-Allow-Methods", "GET, POST")
	w.Header().Set("Access-Control-Allow-Headers", r.Header.Get("Access-Control-Request-Headers"))
	w.Header().Set("Access-Control-Max-Age", "600")
	w.WriteHeader(http.StatusNoContent)
	return nil
}

// checkKey takes the key as a bearer token or, since a page cannot give a WebSocket a header, as the subprotocol that OpenAI has for it.
func (s *Server) checkKey(r *http.Request) error {
	for offer := range strings.SplitSeq(strings.Join(r.Header.Values("Sec-WebSocket-Protocol"), ","), ",") {
		if key, ok := strings.CutPrefix(strings.TrimSpace(offer), "openai-insecure-api-key."); ok && webcheck.SameSecret(key, s.Key) {
			return nil
		}
	}
	return webcheck.CheckKey(r, s.Key)
}

func needWebSocket(r *http.Request) error {
	if !strings.EqualFold(r.Header.Get("Upgrade"), "websocket") {
		return webcheck.Refuse(http.StatusBadRequest, "this route takes a WebSocket")
	}
	return nil
}

// accept opens a WebSocket that takes messages of up to limit bytes.
func (s *Server) accept(w *response, r *http.Request, limit int64) (*socket, error) {
	// The origin has been checked by admit.
	connection, err := websocket.Accept(w, r, &websocket.AcceptOptions{Subprotocols: []string{"realtime"}, InsecureSkipVerify: true})
	if err != nil {
		return nil, webcheck.Refuse(w.status, "%v", err) // Accept has answered
	}
	connection.SetReadLimit(limit)
	return &socket{Conn: connection, stall: s.Limits.Stall}, nil
}
