package output

import "bufio"

func appendLine(out *bufio.Writer, item []byte) error {
	_, _ = out.Write(ObjectOf(item)) // a bufio.Writer repeats its first error
	return out.WriteByte('\n')
}

// writeJSON writes one array, with an item a line.
func writeJSON(d *File, batch Batch) error {
	separator, end := "[\n", "[]\n"
	err := batch.stream(func(item []byte) error {
		_, _ = d.out.WriteString(separator)
		separator, end = ",\n", "\n]\n"
		_, err := d.out.Write(ObjectOf(item))
		return err
	})
	if err == nil {
		_, err = d.out.WriteString(end)
	}
	return err
}
