package units

import "testing"

func TestMetres(t *testing.T) {
	for unit, factor := range map[string]int{"m": 1, "km": 1000} {
		t.Run(unit, func(t *testing.T) {
			if !Supported(unit) {
				t.Skip("unit not supported")
			}
			for _, n := range []int{2, 7} {
				if got := Metres(n, unit); got != n*factor {
					t.Errorf("got %d, want %d", got, n*factor)
				}
			}
		})
	}
}
