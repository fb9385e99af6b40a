package roots

import "testing"

func TestHidden(t *testing.T) {
	set := Parse(map[string][]byte{
		"go.mod":               []byte("\ufeffmodule m\r\n\r\nignore (\r\n./templates\r\nnode/modules\r\n)\r\n"),
		"templates/own/go.mod": []byte("module own\n"),
	})
	for dir, want := range map[string]bool{
		".": false, "a": false, "a/_b": true, "a/testdata/b": true,
		"templates": true, "templates/a": true, "a/templates": false, "templates2": false, "templates/own/templates": false,
		"node/modules": true, "a/node/modules/b": true, "node": false,
	} {
		if got := set.Hidden(dir); got != want {
			t.Errorf("%s is hidden: %v", dir, got)
		}
	}
}
