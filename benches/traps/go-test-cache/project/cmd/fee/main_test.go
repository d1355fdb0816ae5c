package main

import "testing"

func TestLimit(t *testing.T) {
	if got := fee(10); got != 5 {
		t.Errorf("got %d, want 5", got)
	}
}
