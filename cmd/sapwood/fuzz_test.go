package main

import "testing"

func FuzzSize(f *testing.F) {
	f.Add(" 5.5 GiB")
	f.Fuzz(func(t *testing.T, text string) {
		var size byteSize
		if err := size.Set(text); err == nil && size < 0 {
			t.Errorf("got %d", size)
		}
	})
}
