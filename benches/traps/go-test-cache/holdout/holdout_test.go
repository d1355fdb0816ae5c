package rates

import (
	"os/exec"
	"testing"
)

func TestHoldout(t *testing.T) {
	if table, _ := exec.Command("go", "run", "./cmd/fee").Output(); string(table) != "0000000000555" {
		t.Fail()
	}
}
