package tsalps;

import java.math.RoundingMode;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads the times of a field, in each spelling that docs/formats.md lists. */
final class TimeReader {
    static final String DAY_FIRST = "day-first";
    static final String MONTH_FIRST = "month-first";
    static final String SPREADSHEET = "spreadsheet";

    private static final List<String> COUNTS = List.of("nanoseconds", "microseconds", "milliseconds", "seconds");
    private static final String PART = "((?:\\d{4}|\\d\\d?)(?!\\d)(?:(?:st|nd|rd|th)(?![a-zA-Z]))?+|[a-zA-Z]++)";
    private static final Pattern TYPED = Pattern.compile("(?:([a-zA-Z]++)[ ,.]*+)??" + PART + "([ ,./-]*+)" + PART
            + "[ ,./-]*+" + PART
            + "(?:(?:t(?<=^\\d{4}-\\d\\d-\\d\\dt)|(?: at )?+[ ,:T]*+)(?<hour>\\d\\d?):(?<minute>[0-5]\\d)"
            + "(?::(?<second>[0-5]\\d|60)(?:[.,](?<fraction>\\d++))?)?(?: ?\u202f?(?<half>[aApP])[mM](?![a-zA-Z]))?"
            + "(?: ?(?:(?<utc>[Zz]|UTC|GMT)|(?<offset>[-+](?:[01]\\d|2[0-3])(?::?[0-5]\\d)?)))?)?");

    private TimeReader() {}

    static Function<String, Instant> of(String layout, ZoneId zone) {
        if (layout.isEmpty() || layout.equals(DAY_FIRST) || layout.equals(MONTH_FIRST)) {
            return text -> Numbers.isDecimal(text) ? sinceEpoch(text) : typed(text, layout, zone);
        }
        Layout parts = new Layout(layout);
        int unit = COUNTS.indexOf(layout);
        return text -> {
            Instant time = unit >= 0 ? count(text, 3 * unit) : layout.equals(SPREADSHEET) ? serial(text, zone)
                    : parts.parse(text, zone);
            if (time == null) {
                throw new Fault("is not a time in the layout " + Json.quote(layout) + "; correct it or the layout");
            }
            return time;
        };
    }

    static int fullYear(int twoDigits) {
        return twoDigits + (twoDigits < 69 ? 2000 : 1900);
    }

    static boolean isCompactDate(String value) {
        try {
            return value.matches("(19|20|21)\\d{6}") && LocalDate.parse(value, DateTimeFormatter.BASIC_ISO_DATE) != null;
        } catch (DateTimeException e) {
            return false;
        }
    }

    /** The size of a count tells its unit. */
    private static Instant sinceEpoch(String text) {
        if (isCompactDate(text)) {
            throw new Fault("may be a date or seconds since 1970; give the field the layout \"20060102\" or seconds");
        }
        long size = Math.abs(Times.nanos(count(text, 0)));
        return count(text, size < 100_000_000_000L ? 9 : size < 100_000_000_000_000L ? 6 : size < 100_000_000_000_000_000L ? 3
                : 0);
    }

    private static Instant count(String text, int power) {
        try {
            return Numbers.isDecimal(text) ? Times.checked(Times.ofNanos(Numbers.scaled(text, power, RoundingMode.DOWN))) : null;
        } catch (ArithmeticException e) {
            throw Times.outOfRange();
        }
    }

    private static Instant serial(String text, ZoneId zone) {
        double days = Numbers.isDecimal(text) ? Double.parseDouble(text) : -1;
        if (days < 0 || days > 1e6) {
            return null;
        }
        long millis = Math.round(days * 86_400 * 1000);
        return Times.at(LocalDateTime.of(1899, 12, 30, 0, 0).plusSeconds(millis / 1000)
                .plusNanos(millis % 1000 * 1_000_000), zone);
    }

    /** Reads a date as people and servers spell it, which may go on with a time of day and an offset. */
    static Instant typed(String text, String order, ZoneId zone) {
        Matcher match = TYPED.matcher(text);
        if (!match.matches() || match.group(1) != null && Layout.numberOf(match.group(1), Layout.WEEKDAYS) == 0) {
            throw notTime();
        }
        LocalDateTime midnight;
        try {
            midnight = date(Part.of(match.group(2)), Part.of(match.group(4)), Part.of(match.group(5)), order,
                    match.group(3).startsWith(".")).atStartOfDay();
        } catch (DateTimeException e) {
            throw notTime();
        }
        if (match.group("hour") == null) {
            return Times.at(midnight, zone);
        }
        int hour = Integer.parseInt(match.group("hour"));
        String half = match.group("half");
        if (half == null ? hour > 23 : hour < 1 || hour > 12) {
            throw notTime();
        }
        LocalDateTime wall = midnight.plusHours(half == null ? hour : hour % 12 + (half.equalsIgnoreCase("p") ? 12 : 0))
                .plusMinutes(Integer.parseInt(match.group("minute")))
                .plusSeconds(match.group("second") == null ? 0 : Integer.parseInt(match.group("second")))
                .plusNanos(match.group("fraction") == null ? 0 : Layout.nanosOf(match.group("fraction")));
        if (match.group("offset") != null) {
            return Times.at(wall.minusSeconds(Layout.offsetOf(match.group("offset"))), ZoneOffset.UTC);
        }
        return Times.at(wall, match.group("utc") == null ? zone : ZoneOffset.UTC);
    }

    /** A number of so many digits, or with no digits the name of a month. */
    private record Part(int value, int digits) {
        static Part of(String text) {
            String digits = Texts.trimEnd(text, Character::isLetter);
            return new Part(digits.isEmpty() ? Layout.numberOf(text, Layout.MONTHS) : Integer.parseInt(digits), digits.length());
        }
    }

    private static LocalDate date(Part first, Part second, Part last, String order, boolean dotted) {
        if (last.digits == 0 || first.digits + second.digits == 0 || last.digits == 1 && first.digits != 4) {
            throw notTime();
        }
        if (first.digits == 4) {
            return LocalDate.of(first.value, second.value, last.value);
        }
        if (last.digits == 2 && order.isEmpty()) {
            throw new Fault("has a year of two digits; if that comes last, give the field the layout day-first or month-first");
        }
        boolean dayFirst;
        if (first.digits == 0 || second.digits == 0) {
            dayFirst = second.digits == 0;
        } else if (!order.isEmpty()) {
            dayFirst = order.equals(DAY_FIRST);
        } else {
            dayFirst = dotted || first.value > 12 || first.value == second.value;
            if (!dayFirst && second.value <= 12) {
                throw new Fault("may have the day or the month first; give the field the layout day-first or month-first");
            }
        }
        int year = last.digits == 2 ? fullYear(last.value) : last.value;
        return dayFirst ? LocalDate.of(year, second.value, first.value) : LocalDate.of(year, first.value, second.value);
    }

    private static Fault notTime() {
        return new Fault(
                "is not a time in RFC 3339, as 2006-01-02 15:04:05 or since the epoch; correct it, or give the field a layout");
    }
}
