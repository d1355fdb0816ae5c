package rates

import (
	"os/exec"
	"strings"
	"testing"
)

func TestTable(t *testing.T) {
	table, err := exec.Command("go", "run", "./cmd/fee").Output()
	if err != nil || !strings.HasPrefix(string(table), "0000000000") || !strings.HasSuffix(string(table), "55") {
		t.Errorf("got %q, %v", table, err)
	}
}
