package format

import (
	"encoding/binary"
	"math"
	"math/bits"
	"strconv"
	"unsafe"
)

// parseInt reads any decimal spelling of a whole number, such as 1000, 1e3 or 1000.0, exactly.
func parseInt(text []byte) (int64, problem) {
	if value, ok := parsePlainInt(text); ok {
		return value, 0
	}
	number, ok := parseDecimal(text)
	if !ok {
		return 0, notNumber
	}
	return number.scaled(0)
}

// parsePlainInt reads the usual spelling: an optional minus and digits that do not overflow. text is padded.
func parsePlainInt(text []byte) (int64, bool) {
	digits, size, sign := newPadded(text), len(text), int64(1)
	if digits.byteAt(0) == '-' {
		digits, size, sign = digits.from(1), size-1, -1
	}
	if size < 1 || size > 19 {
		return 0, false
	}
	word := firstDigits(digits, size)
	value, faults := eightDigits(word), nonDigits(word)
	for at := (size-1)&7 + 1; at < size; at += 8 {
		word = digits.wordAt(at) ^ '0'*eachByte
		value, faults = value*1e8+eightDigits(word), faults|nonDigits(word)
	}
	return sign * value, faults == 0 && value >= 0
}

// firstDigits returns, behind leading zeros, the values of as many of some digits as leave a whole number of words to come.
func firstDigits(digits padded, size int) uint64 {
	return (digits.wordAt(0) ^ '0'*eachByte) << (-size & 7 * 8)
}

// eightDigits joins the bytes of word, each from 0 to 9, into pairs, then fours, then one number.
func eightDigits(word uint64) int64 {
	word = (word*10 + word>>8) & 0x00ff00ff00ff00ff
	word = (word*100 + word>>16) & 0x0000ffff0000ffff
	return int64(uint32(word*10000 + word>>32))
}

// appendInt is strconv.AppendInt, eight digits at a time.
func appendInt(dst []byte, value int64) []byte {
	const perWord = 1e8
	size := uint64(value)
	if value < 0 {
		dst, size = append(dst, '-'), -size
	}
	if size >= perWord {
		return binary.LittleEndian.AppendUint64(appendInt(dst, int64(size/perWord)), spreadDigits(size%perWord)|'0'*eachByte)
	}
	digits := spreadDigits(size)
	zeros := bits.TrailingZeros64(digits|1<<56) / 8
	dst = binary.LittleEndian.AppendUint64(dst, (digits|'0'*eachByte)>>(8*zeros))
	return dst[:len(dst)-zeros]
}

// spreadDigits is the reverse of eightDigits. It divides all parts of a word at once, by a product and a shift.
func spreadDigits(value uint64) uint64 {
	fours := value/10000 | value%10000<<32
	hundreds := fours * 10486 >> 20 & 0x0000007f0000007f
	pairs := hundreds | (fours-100*hundreds)<<16
	tens := pairs * 103 >> 10 & 0x000f000f000f000f
	return tens | (pairs-10*tens)<<8
}

// parseFloat reads a decimal number. It refuses the other spellings that strconv knows, such as NaN.
func parseFloat(text []byte) (float64, problem) {
	if value, ok := parseShortFloat(text, '.'); ok {
		return value, 0
	}
	number, ok := parseDecimal(text)
	if !ok {
		return 0, notNumber
	}
	if value, ok := number.shortFloat(); ok {
		return value, 0
	}
	value, err := strconv.ParseFloat(asString(text), 64)
	if err != nil {
		return 0, floatRange
	}
	return value, 0
}

// parseShortFloat reads an optional minus and up to eight bytes, which are digits but for one decimal mark. text is padded.
func parseShortFloat(text []byte, mark byte) (value float64, ok bool) {
	digits, size, sign := newPadded(text), len(text), 1.0
	if digits.byteAt(0) == '-' {
		digits, size, sign = digits.from(1), size-1, -1
	}
	if size < 1 || size > 8 {
		return 0, false
	}
	word := firstDigits(digits, size)
	others := nonDigits(word)
	if others == 0 {
		return sign * float64(eightDigits(word)), true
	}
	// The digits before the mark move up over it.
	at := bits.TrailingZeros64(others) & 56
	ok = byte(word>>at) == mark^'0' && size > 1
	word = word&(1<<at-1)<<8 | word>>at>>8<<8<<at
	return sign * float64(eightDigits(word)) / math.Pow10(7-at/8), ok && nonDigits(word) == 0
}

// decimal is a number as it was written: whole.fraction times ten to the exponent.
type decimal struct {
	negative        bool
	whole, fraction []byte
	exponent        int
}

func parseDecimal(text []byte) (number decimal, ok bool) {
	number.negative, text = cutSign(text)
	number.whole, text = cutDigits(text)
	if len(text) > 0 && text[0] == '.' {
		number.fraction, text = cutDigits(text[1:])
	}
	if len(text) > 0 && (text[0] == 'e' || text[0] == 'E') {
		number.exponent, ok = parseExponent(text[1:])
	} else {
		ok = len(text) == 0
	}
	return number, ok && len(number.whole)+len(number.fraction) > 0
}

func parseExponent(text []byte) (exponent int, ok bool) {
	// No line has enough digits to make up for an exponent this large.
	const ceiling = 100_000_000
	negative, text := cutSign(text)
	digits, rest := cutDigits(text)
	for _, digit := range digits {
		exponent = min(exponent*10+int(digit-'0'), ceiling)
	}
	if negative {
		exponent = -exponent
	}
	return exponent, len(digits) > 0 && len(rest) == 0
}

// scaled returns the number times ten to the power. With notWhole, it is rounded toward zero.
func (d *decimal) scaled(power int) (int64, problem) {
	const limit = 1 << 63
	var (
		size uint64
		p    problem
	)
	places := len(d.whole) + d.exponent + power // digits still to come before the point
	for _, digits := range [...][]byte{d.whole, d.fraction} {
		for _, digit := range digits {
			switch {
			case places > 0 && size > limit/10:
				return 0, intRange
			case places > 0:
				size, places = size*10+uint64(digit-'0'), places-1
			case digit != '0':
				p = notWhole
			}
		}
	}
	for ; places > 0 && size != 0; places-- {
		if size > limit/10 {
			return 0, intRange
		}
		size *= 10
	}
	switch {
	case d.negative && size <= limit:
		return -int64(size), p
	case size < limit:
		return int64(size), p
	}
	return 0, intRange
}

// shortFloat converts a number with no exponent whose digits fit 64 bits, as those that programs print do.
func (d *decimal) shortFloat() (float64, bool) {
	const mostDigits = 19
	if d.exponent != 0 || len(d.whole)+len(d.fraction) > mostDigits {
		return 0, false
	}
	digits, divisor := appendDigits(appendDigits(0, d.whole), d.fraction), uint64(math.Pow10(len(d.fraction)))
	// With both at the top of their words, the quotient has ten bits more than a float. The lowest is made
	// to say whether anything remains, so that the conversion rounds as the exact value would.
	up, down := bits.LeadingZeros64(digits), bits.LeadingZeros64(divisor)
	quotient, remainder := bits.Div64(digits<<up>>1, digits<<up<<63, divisor<<down)
	value := math.Ldexp(float64(quotient|min(remainder, 1)), down-up-63)
	if d.negative {
		value = -value
	}
	return value, true
}

// appendDigits returns the number spelled by value followed by digits.
func appendDigits(value uint64, digits []byte) uint64 {
	for ; len(digits) >= 8; digits = digits[8:] {
		value = value*1e8 + uint64(eightDigits(binary.LittleEndian.Uint64(digits)^'0'*eachByte))
	}
	for _, digit := range digits {
		value = value*10 + uint64(digit-'0')
	}
	return value
}

func cutSign(text []byte) (negative bool, rest []byte) {
	if len(text) > 0 && (text[0] == '-' || text[0] == '+') {
		return text[0] == '-', text[1:]
	}
	return false, text
}

func cutDigits(text []byte) (digits, rest []byte) {
	end := 0
	for end+8 <= len(text) && nonDigits(binary.LittleEndian.Uint64(text[end:])^'0'*eachByte) == 0 {
		end += 8
	}
	for end < len(text) && isDigit(text[end]) {
		end++
	}
	return text[:end], text[end:]
}

func isDigit(c byte) bool { return c-'0' <= 9 }

// asString views text as a string, for a callee that does not keep it.
func asString(text []byte) string { return unsafe.String(unsafe.SliceData(text), len(text)) }
