package config

import "reseek/config/internal/document"

// DecodeText returns a file's content as UTF-8 with LF line ends. The content must be UTF-8, or UTF-16 that starts with
// a byte order mark. An error continues a sentence whose subject is the file, and quotes none of it.
// It is for reseek's own use.
func DecodeText(data []byte) (string, error) {
	text, err := document.Decode(data)
	return string(text), err
}
