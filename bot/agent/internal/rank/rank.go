// Package rank finds the tools that match a request in plain words.
// It is deterministic, needs no model, and knows no particular tool.
package rank

import (
	"cmp"
	"math"
	"slices"
	"strings"
)

// Document is a tool's text, from its most to its least telling part.
type Document struct {
	Name, Description, Details string
	ReadOnly                   bool
}

// standing scales a document's score by what is known beyond its words.
func (d Document) standing(question bool) float64 {
	factor := 1.0
	if question && d.ReadOnly {
		factor *= 1.3 // whoever asks wants to know something, not to change it
	}
	if strings.Contains(d.Description, "DEPRECATED") || strings.HasPrefix(d.Description, "Deprecated") {
		factor *= 0.5 // its successor matches the same words
	}
	return factor
}

// The parameters of BM25F.
const (
	saturation = 1.2
	lengthBias = 0.6
)

var fieldWeights = [...]float64{3, 1, 0.4}

// Best returns the positions of at most n matching documents, the best first.
func Best(documents []Document, query string, n int) []int {
	frequencies := weigh(documents)
	scores := make([]float64, len(documents))
	for _, term := range queryTerms(query) {
		// A word counts once, by the best of its meanings.
		best := relevance(frequencies, term)
		for _, related := range thesaurus()[term] {
			for i, score := range relevance(frequencies, related) {
				best[i] = max(best[i], relatedWeight*score)
			}
		}
		for i, score := range best {
			scores[i] += score
		}
	}
	var order []int
	question := isQuestion(query)
	for i, d := range documents {
		if scores[i] *= d.standing(question); scores[i] > 0 {
			order = append(order, i)
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(scores[b], scores[a]) })
	return order[:min(n, len(order))]
}

// relevance scores each document for one term.
func relevance(frequencies []map[string]float64, term string) []float64 {
	holders := 0.0
	for _, frequency := range frequencies {
		if frequency[term] > 0 {
			holders++
		}
	}
	rarity := math.Log(1 + (float64(len(frequencies))-holders+0.5)/(holders+0.5))
	scores := make([]float64, len(frequencies))
	for i, frequency := range frequencies {
		scores[i] = rarity * frequency[term] / (saturation + frequency[term])
	}
	return scores
}

// weigh counts each document's terms, by the weight and the length of the field that holds them.
func weigh(documents []Document) []map[string]float64 {
	fields := make([][len(fieldWeights)][]string, len(documents))
	var mean [len(fieldWeights)]float64
	for i, d := range documents {
		for f, text := range []string{d.Name, d.Description, d.Details} {
			fields[i][f] = terms(text)
			mean[f] += float64(len(fields[i][f])) / float64(len(documents))
		}
	}
	frequencies := make([]map[string]float64, len(documents))
	for i := range documents {
		frequencies[i] = map[string]float64{}
		for f, field := range fields[i] {
			for _, term := range field {
				frequencies[i][term] += fieldWeights[f] / (1 - lengthBias + lengthBias*float64(len(field))/mean[f])
			}
		}
	}
	return frequencies
}
