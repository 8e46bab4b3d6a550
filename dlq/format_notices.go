package dlq

import "encoding/json"

// Notice is a control record about the whole connector: that it is paused, or that it failed.
type Notice struct {
	V     int    `json:"v"`
	By    string `json:"by"`
	At    Time   `json:"at"`
	Error string `json:"error,omitzero"`
}

// DecodeNotice returns nil for a tombstone. A notice that cannot be read is still in force, but has no details.
func DecodeNotice(value []byte) *Notice {
	if value == nil {
		return nil
	}
	var n Notice
	if json.Unmarshal(value, &n) != nil {
		return &Notice{}
	}
	return &n
}

// Activity says how far an operator's bulk action has got. It only informs other operators, and locks nothing. All
// activities share one key, so an operator's process that dies leaves nothing to clean up.
type Activity struct {
	V      int    `json:"v"`
	Token  int64  `json:"token"`
	Action Action `json:"action"`
	By     string `json:"by"`
	At     Time   `json:"at"`
	Done   int64  `json:"done"`
	Count  int64  `json:"count"`
	Ended  bool   `json:"ended,omitzero"`
}

// DecodeActivity reads a stored activity. A value that this release cannot read counts as an activity that has ended.
func DecodeActivity(value []byte) Activity {
	var a Activity
	if json.Unmarshal(value, &a) != nil || a.V != version {
		return Activity{Ended: true}
	}
	return a
}

// StaleConfig tells operators that an instance does not run what its config files say. The instance repeats it for as long
// as that lasts. All instances share one key, so an instance that dies leaves nothing to clean up.
type StaleConfig struct {
	V            int    `json:"v"`
	By           string `json:"by"`
	At           Time   `json:"at"`
	Since        Time   `json:"since,omitzero"`         // when the files were first refused
	Error        string `json:"error,omitzero"`         // why, with a line for each problem
	NeedsRestart string `json:"needs_restart,omitzero"` // the changed settings that need one, separated by commas
	Ended        bool   `json:"ended,omitzero"`
}

// DecodeStaleConfig reads a stored StaleConfig. A value that this release cannot read counts as one that has ended.
func DecodeStaleConfig(value []byte) StaleConfig {
	var s StaleConfig
	if json.Unmarshal(value, &s) != nil || s.V != version {
		return StaleConfig{Ended: true}
	}
	return s
}

// decodeReport returns nil for a tombstone, and for what it cannot read.
func decodeReport(value []byte) *Report {
	var report Report
	if json.Unmarshal(value, &report) != nil {
		return nil
	}
	return &report
}

// Claim says who took over a source partition.
type Claim struct {
	V       int     `json:"v"`
	Owner   string  `json:"owner"`
	TopicID TopicID `json:"topic_id"`
	// ContentKeys repeats the commit's, since an operator or another program may overwrite the commit.
	ContentKeys ContentKeys `json:"content_keys,omitzero"`
}

// Encode returns the claim's stored value.
func (c Claim) Encode() []byte {
	c.V = version
	return marshal(c)
}
