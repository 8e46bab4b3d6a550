package parse

import (
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"strconv"
	"strings"
)

const digits = `\d+(?:_\d+)*`

var (
	wholeSyntax   = regexp.MustCompile(`^[+-]?` + digits + `$`)
	decimalSyntax = regexp.MustCompile(`^[+-]?(?:` + digits + `(?:\.\d+)?|\.\d+)(?:[eE][+-]?\d+)?$`)
	sizeSyntax    = regexp.MustCompile(`^(` + digits + `(?:\.\d+)?) *([A-Za-z]*)$`)
	leadingZero   = regexp.MustCompile(`^[+-]?0[\d_]`)
)

func withoutUnderscores(number string) string { return strings.ReplaceAll(number, "_", "") }

// Int accepts a decimal whole number from least to most.
func Int(least, most int) Func[int] {
	form := Form{Pattern: wholeSyntax.String(), Number: "integer", Least: float64(least), Most: float64(most)}
	return func(text string) (int, error) {
		if !wholeSyntax.MatchString(text) {
			return 0, form.refuse(fmt.Errorf("is not a whole number; use digits only, from %d to %d", least, most))
		}
		if leadingZero.MatchString(text) {
			return 0, errLeadingZero
		}
		n, err := strconv.Atoi(withoutUnderscores(text))
		if err != nil || n < least || n > most {
			return 0, fmt.Errorf("is out of range; use a number from %d to %d", least, most)
		}
		return n, nil
	}
}

// Rate accepts a number of events per second, which may be fractional.
func Rate(text string) (float64, error) {
	if !decimalSyntax.MatchString(text) {
		form := Form{Pattern: decimalSyntax.String(), Number: "number", Least: 1e-6, Most: 1e9}
		return 0, form.refuse(errors.New("is not a number; give requests per second, such as 100 or 0.5"))
	}
	if leadingZero.MatchString(text) {
		return 0, errLeadingZero
	}
	rate, err := strconv.ParseFloat(withoutUnderscores(text), 64)
	if err != nil || rate < 1e-6 || rate > 1e9 {
		return 0, errors.New("is out of range; use a number from 0.000001 to 1000000000")
	}
	return rate, nil
}

const sizePattern = `^` + digits + `(\.\d+)? *(([KkMmGg][Ii]?)?[Bb])?$`

var sizeUnits = map[string]int64{
	"": 1, "b": 1,
	"kb": 1e3, "mb": 1e6, "gb": 1e9,
	"kib": 1 << 10, "mib": 1 << 20, "gib": 1 << 30,
}

// Size accepts a count of bytes, with or without a unit, of at least leastKiB.
func Size(leastKiB int64) Func[int64] {
	form := Form{Pattern: sizePattern, Number: "integer", Least: float64(leastKiB << 10)}
	errSyntax := form.refuse(errors.New("is not a size; give plain bytes, or a number with KiB, MiB, GiB, KB, MB or GB"))
	return func(text string) (int64, error) {
		match := sizeSyntax.FindStringSubmatch(text)
		if match == nil {
			return 0, errSyntax
		}
		unit, known := sizeUnits[strings.ToLower(match[2])]
		size, ok := new(big.Rat).SetString(withoutUnderscores(match[1]))
		switch {
		case leadingZero.MatchString(text):
			return 0, errLeadingZero
		case !known || !ok:
			return 0, errSyntax
		case !size.Mul(size, big.NewRat(unit, 1)).IsInt():
			return 0, errors.New("is not a whole number of bytes; use a smaller unit")
		case !size.Num().IsInt64():
			return 0, errors.New("is too large; use a smaller size")
		case size.Num().Int64() < leastKiB<<10:
			return 0, fmt.Errorf("is too small; use at least %dKiB", leastKiB)
		}
		return size.Num().Int64(), nil
	}
}

// PositiveSize accepts a size of at least one byte.
func PositiveSize(text string) (int64, error) {
	size, err := Size(0)(text)
	if err == nil && size == 0 {
		return 0, errors.New("is too small; use at least 1")
	}
	return size, err
}
