package tour

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"
)

// columnWidth lets two columns fit a terminal of 100.
const columnWidth = 47

func printColumns(out io.Writer, client, log []string) {
	left := wrap(append([]string{heading("the client saw")}, client...))
	right := wrap(append([]string{heading("the log says")}, log...))
	rows := max(len(left), len(right))
	left, right = append(left, make([]string, rows)...), append(right, make([]string, rows)...)
	for i := range rows {
		fmt.Fprintln(out, strings.TrimRight(fmt.Sprintf("   %-*s | %s", columnWidth, left[i], right[i]), " "))
	}
}

func heading(text string) string {
	return "-- " + text + " " + strings.Repeat("-", columnWidth-len(text)-4)
}

// wrap breaks paragraphs between words, and within a word that fits no line.
func wrap(paragraphs []string) (lines []string) {
	for _, paragraph := range paragraphs {
		line := ""
		for word := range strings.FieldsSeq(paragraph) {
			for piece := range slices.Chunk([]rune(word), columnWidth) {
				if line != "" && utf8.RuneCountInString(line)+1+len(piece) > columnWidth {
					lines, line = append(lines, line), ""
				}
				line = strings.TrimPrefix(line+" "+string(piece), " ")
			}
		}
		lines = append(lines, line)
	}
	return lines
}
