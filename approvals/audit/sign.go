package audit

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
)

// What is signed. A signature of one kind is void for another.
const (
	entryKind      = "entry"
	sealKind       = "seal"
	checkpointKind = "checkpoint"
	keyKind        = "key"
)

// A signed value is a JSON object whose last member is "sig":"<key id>.<MAC of all before it>".
const (
	sigOpen   = `,"sig":"`
	sigClose  = `"}`
	noKeyID   = "00000000"
	macLength = 32
	sigLength = len(sigOpen) + len(noKeyID) + 1 + macLength + len(sigClose)
)

// signatureState is what a signature shows.
type signatureState int

const (
	forged   signatureState = iota // damaged, or not what was signed
	foreign                        // names a key that we do not have
	unkeyed                        // whole, but anyone could have made it
	verified                       // made with our key, or an old one of ours
)

type signer struct {
	key []byte
	id  string
	old map[string]signer // by id
}

func newSigner(key []byte, old ...string) signer {
	s := signer{key: bytes.Clone(key), id: noKeyID}
	if s.keyed() {
		s.id = s.mac("key id", nil)[:len(noKeyID)]
		s.old = map[string]signer{}
		for _, key := range old {
			if former := newSigner([]byte(key)); former.keyed() && former.id != s.id {
				s.old[former.id] = former
			}
		}
	}
	return s
}

// keyIDOf returns the id of the key that a value claims to be signed with.
func keyIDOf(data []byte) string {
	if len(data) < sigLength {
		return ""
	}
	return string(data[len(data)-sigLength+len(sigOpen):][:len(noKeyID)])
}

// retired reports whether a value names one of the old keys.
func (s signer) retired(data []byte) bool { return s.old[keyIDOf(data)].keyed() }

func (s signer) keyed() bool { return len(s.key) > 0 }

func (s signer) mac(kind string, body []byte) string {
	h := hmac.New(sha256.New, s.key)
	h.Write([]byte("nodbot audit " + kind + "\n"))
	h.Write(body)
	return hex.EncodeToString(h.Sum(nil)[:macLength/2])
}

func (s signer) sign(kind string, object any) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(object); err != nil {
		return nil, err
	}
	body := bytes.TrimSuffix(out.Bytes(), []byte("}\n"))
	return fmt.Appendf(body, "%s%s.%s%s", sigOpen, s.id, s.mac(kind, body), sigClose), nil
}

func (s signer) check(kind string, data []byte) signatureState {
	end := len(data) - sigLength
	if end < 0 || !bytes.HasPrefix(data[end:], []byte(sigOpen)) {
		return forged
	}
	signedBy := func(by signer) bool {
		return hmac.Equal(data[end:], []byte(sigOpen+by.id+"."+by.mac(kind, data[:end])+sigClose))
	}
	switch id := keyIDOf(data); {
	case id == noKeyID && signedBy(newSigner(nil)):
		return unkeyed
	case id == s.id && signedBy(s), s.retired(data) && signedBy(s.old[id]):
		return verified
	case id != s.id && id != noKeyID && !s.retired(data):
		return foreign
	}
	return forged
}

// open decodes a signed value, whatever its signature shows.
func (s signer) open(kind string, data []byte, into any) signatureState {
	if json.Unmarshal(data, into) != nil {
		return forged
	}
	return s.check(kind, data)
}

// trusts reports whether a value is as good as what this signer makes.
func (s signer) trusts(st signatureState) bool { return st == verified || st == unkeyed && !s.keyed() }
