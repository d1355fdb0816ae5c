package digits

import "testing"

func TestCount(t *testing.T) {
	for n, want := range map[int]int{0: 1, 9: 1, 11: 2, 99: 2, 345: 3} {
		if got := Count(n); got != want {
			t.Errorf("Count(%d) = %d, want %d", n, got, want)
		}
	}
}

func TestPowersOfTen(t *testing.T) {
	if got := Count(10) + Count(1000); got != 6 {
		t.Errorf("got %d digits, want 6", got)
	}
}
