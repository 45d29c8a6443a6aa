package event

import (
	"bytes"
	"testing"
)

func FuzzWhatIsReadIsWrittenTheSame(f *testing.F) {
	f.Add([]byte(`{"type":"action","id":1,"tool":"click","args":{"ref":7}}`))
	f.Add([]byte(`{"type":"ended","outcome":"success","sources":["a"]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		read, err := Unmarshal(data)
		if err != nil {
			return
		}
		once, _ := Marshal(read)
		if read, err = Unmarshal(once); err != nil {
			t.Fatalf("%s: %v", once, err)
		}
		if twice, _ := Marshal(read); !bytes.Equal(once, twice) {
			t.Errorf("%s became %s", once, twice)
		}
	})
}
