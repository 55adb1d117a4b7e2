package csv

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// isHeader reports whether the cells of a table's first row name its columns, going by the values below them.
func isHeader(s *spelling, cells []string, below []evidence, givenNames []string) bool {
	if len(givenNames) > 0 && len(givenNames) <= len(cells) && slices.EqualFunc(givenNames, cells[:len(givenNames)], strings.EqualFold) {
		return true
	}
	var values []string
	for i, cell := range cells {
		var e evidence
		e.add(s, []byte(cell), 0)
		family := below[i].family()
		if family != 0 && e.kinds&^(family|kindCode) != 0 && !meansMissing([]byte(cell)) {
			return true
		}
		if e.kinds > kindText {
			values = append(values, cell)
		}
	}
	if len(values) == 0 {
		return len(givenNames) == 0 // who names the columns expects the file not to
	}
	return len(values) > 1 && (areYears(values) || cells[0] == "" && countFromZero(values))
}

// meansMissing reports whether text is a usual way to say that there is no value, rather than a name.
func meansMissing(text []byte) bool {
	return len(text) <= 4 && slices.Contains([]string{"na", "n/a", "#n/a", "null", "none", "-", "?", `\n`}, strings.ToLower(string(text)))
}

func isYear(text []byte) bool {
	return len(text) == 4 && countDigits(text) == 4 && "1900" <= string(text) && string(text) <= "2100"
}

// areYears reports whether cells are years at an even step, as above the columns of a table of years.
func areYears(cells []string) bool {
	first, _ := strconv.Atoi(cells[0])
	second, _ := strconv.Atoi(cells[1])
	step := second - first
	if step == 0 || len(cells) == 2 && step != 1 {
		return false
	}
	return isYear([]byte(cells[0])) && isYear([]byte(cells[len(cells)-1])) && counts(cells, first, step)
}

// countFromZero reports whether cells are the names that pandas gives to columns that have none.
func countFromZero(cells []string) bool { return counts(cells, 0, 1) }

func counts(cells []string, from, step int) bool {
	for i, cell := range cells {
		if cell != strconv.Itoa(from+i*step) {
			return false
		}
	}
	return true
}

// distinctNames fills in names that are empty, and numbers those that repeat in any letter case.
func distinctNames(names []string) []string {
	taken, uses := map[string]bool{}, map[string]int{}
	for _, name := range names {
		taken[strings.ToLower(name)] = true
	}
	distinct := make([]string, len(names))
	for i, name := range names {
		if name == "" {
			name = fmt.Sprintf("column%d", i)
		}
		key := strings.ToLower(name)
		if distinct[i] = name; uses[key] > 0 || names[i] == "" && taken[key] {
			for uses[key] = max(uses[key], 1); taken[strings.ToLower(distinct[i])]; uses[key]++ {
				distinct[i] = fmt.Sprintf("%s_%d", name, uses[key])
			}
		}
		taken[strings.ToLower(distinct[i])], uses[key] = true, max(uses[key], 1)
	}
	return distinct
}
