package store

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"iter"
)

// Keys encrypt the values of secret tables. The first encrypts, and any decrypts.
type Keys []cipher.AEAD

// NewKeys derives keys from the secrets that are not empty.
func NewKeys(secrets ...string) (keys Keys) {
	for _, secret := range secrets {
		if secret != "" {
			// Each of these fails only for a wrong length.
			key, _ := hkdf.Key(sha256.New, []byte(secret), nil, "nodbot secret table", 32)
			block, _ := aes.NewCipher(key)
			aead, _ := cipher.NewGCMWithRandomNonce(block)
			keys = append(keys, aead)
		}
	}
	return keys
}

type envelope struct {
	Encrypted []byte `json:"encrypted"`
}

// encrypt binds a value to the record's key, so that it opens nowhere else.
func (k Keys) encrypt(key string, plain []byte) []byte {
	if len(k) == 0 {
		return plain
	}
	data, _ := json.Marshal(envelope{k[0].Seal(nil, nil, plain, []byte(key))}) // bytes always encode
	return data
}

// decrypt returns nil if no key fits. A value from before there was a key is its own plain text.
func (k Keys) decrypt(key string, data []byte) (plain []byte, current bool) {
	var e envelope
	if json.Unmarshal(data, &e) != nil || e.Encrypted == nil {
		return data, len(k) == 0
	}
	for i, aead := range k {
		if plain, err := aead.Open(nil, nil, e.Encrypted, []byte(key)); err == nil {
			return plain, i == 0
		}
	}
	return nil, false
}

// renewed returns a value under the first key, and whether that took a change.
func (k Keys) renewed(r Record) ([]byte, bool) {
	if plain, current := k.decrypt(r.Key, r.Value); plain != nil && !current {
		return k.encrypt(r.Key, plain), true
	}
	return r.Value, false
}

// SecretTable is a key prefix whose values are encrypted with the Store's Keys, if it has any.
type SecretTable[T any] string

// Get is Table's. A value that no key opens counts as absent.
func (t SecretTable[T]) Get(tx *Tx, id string) (value T, found bool) {
	key := string(t) + id
	plain, _ := tx.store.Keys.decrypt(key, tx.get(key))
	if plain == nil {
		return value, false
	}
	return Table[T](t).decode(tx, id, plain), true
}

// Put stores a value.
func (t SecretTable[T]) Put(tx *Tx, id string, value T) {
	key := string(t) + id
	plain, err := json.Marshal(value)
	if err != nil {
		tx.Fail(fmt.Errorf("encode %s: %w", key, err))
		return
	}
	tx.writes[key] = tx.store.Keys.encrypt(key, plain)
}

// Secrets is a SecretTable, whatever its values.
type Secrets string

// Encrypt puts the values that have no key, or an earlier one, under the first.
func (s Secrets) Encrypt(tx *Tx) error {
	for _, r := range tx.scan(Prefix(string(s))) {
		r.Value = tx.get(r.Key) // so that the commit checks it
		if value, changed := tx.store.Keys.renewed(r); changed {
			tx.writes[r.Key] = value
		}
	}
	return nil
}

// Encrypted does the same to a snapshot.
func (s Secrets) Encrypted(items iter.Seq2[Item, error], keys Keys) iter.Seq2[Item, error] {
	return func(yield func(Item, error) bool) {
		for item, err := range items {
			if r := item.Record; r != nil && Table[struct{}](s).Holds(r.Key) {
				value, _ := keys.renewed(*r)
				item.Record = &Record{Key: r.Key, Value: value, Revision: r.Revision}
			}
			if !yield(item, err) {
				return
			}
		}
	}
}
