// Package reply writes the admin server's JSON.
package reply

import (
	"encoding/json"
	"net/http"
)

// JSON answers with body.
func JSON[T any](w http.ResponseWriter, status int, body T) {
	text, err := json.Marshal(body)
	if err != nil {
		Error(w, http.StatusInternalServerError, "the answer cannot be written as JSON: "+err.Error())
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	_, _ = w.Write(append(text, '\n')) // it fails only if the client has gone
}

// Error answers in Kafka Connect's form.
func Error(w http.ResponseWriter, status int, message string) {
	JSON(w, status, struct {
		Code    int    `json:"error_code"`
		Message string `json:"message"`
	}{status, message})
}
