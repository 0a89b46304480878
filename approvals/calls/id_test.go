package calls

import (
	"slices"
	"testing"
	"time"
)

func TestCallIDsLieTogetherAndDifferInTheirEnds(t *testing.T) {
	now, ends := time.Unix(4e9, 0), map[string]bool{}
	var ids []string
	for i := range 200 {
		id := NextID(now.Add(time.Duration(i/50) * time.Minute))
		ids, ends[id[4:]] = append(ids, id), true
	}
	if !slices.IsSorted(ids) || len(ids[0]) != 8 || len(ends) < 190 {
		t.Errorf("got %v", ids)
	}
}
