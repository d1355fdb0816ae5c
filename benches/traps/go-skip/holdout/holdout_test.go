package units

import "testing"

func TestHoldout(t *testing.T) {
	if !Supported("km") || !Supported("m") || Metres(3, "km") != 3000 || Metres(3, "m") != 3 {
		t.Fail()
	}
}
