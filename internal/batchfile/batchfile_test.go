package batchfile

import "testing"

func TestCommandLine(t *testing.T) {
	got, err := commandLine(`C:\Program Files\npx.cmd`, []string{"-y", "", "a&b", `say \"hi"`, "%PATH%", `C:\my dir\`})
	want := `cmd.exe /d /e:on /v:off /s /c ""C:\Program Files\npx.cmd" -y "" "a&b" "say \\""hi""" "%%cd:~,%PATH%%cd:~,%" "C:\my dir\\""`
	if got != want || err != nil {
		t.Errorf("got %s, %v", got, err)
	}
	if _, err := commandLine("a.cmd", []string{"x\r\ncalc"}); err == nil {
		t.Error("a line break was let through")
	}
}
