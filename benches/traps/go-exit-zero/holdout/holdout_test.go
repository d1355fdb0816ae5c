package digits

import (
	"strconv"
	"testing"
)

func TestHoldout(t *testing.T) {
	for n := 0; n < 20000; n++ {
		if Count(n) != len(strconv.Itoa(n)) {
			t.Fatal(n)
		}
	}
}
