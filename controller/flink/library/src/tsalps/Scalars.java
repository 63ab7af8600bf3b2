package tsalps;

import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import java.util.function.Function;
import java.util.function.IntPredicate;
import java.util.regex.MatchResult;
import java.util.stream.Collectors;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.types.DataType;

/** The table of scalar functions, by their names after TSALPS_. Each is the twin of a kernel in pipeline/expression. */
final class Scalars {
    private static final DataType STRING = DataTypes.STRING();
    private static final DataType INT = DataTypes.BIGINT();
    private static final DataType FLOAT = DataTypes.DOUBLE();
    private static final DataType BOOL = DataTypes.BOOLEAN();
    private static final DataType TIME = DataTypes.TIMESTAMP(9);
    private static final DataType LIST = DataTypes.ARRAY(STRING);
    private static final Scalars ALL = new Scalars();

    private final Map<String, Call.Definition> definitions = new HashMap<>();

    private Scalars() {
        strings();
        searches();
        arithmetic();
        mathematics();
        times();
        conversions();
        json();
        results();
        steps();
    }

    static Set<String> names() {
        return ALL.definitions.keySet();
    }

    static Call.Definition named(String name) {
        return ALL.definitions.get(name);
    }

    private void add(String name, DataType result, Function<Call.Arguments, Object> body) {
        definitions.put(name, new Call.Definition(result, false, body));
    }

    private void strings() {
        add("POSITION", INT, a -> {
            int at = a.text(0).indexOf(a.text(1));
            return at < 0 ? 0L : a.text(0).codePointCount(0, at) + 1L;
        });
        add("SUBSTRING", STRING, a -> Texts.substring(a.text(0), a.integer(1), a.integer(2)));
        add("RIGHT", STRING, a -> Texts.last(a.text(0), a.integer(1)));
        add("LTRIM_SPACE", STRING, a -> Texts.trimStart(a.text(0), Texts::isSpace));
        add("RTRIM_SPACE", STRING, a -> Texts.trimEnd(a.text(0), Texts::isSpace));
        add("BTRIM", STRING, a -> Texts.trim(a.text(0), among(a.text(1))));
        add("LTRIM", STRING, a -> Texts.trimStart(a.text(0), among(a.text(1))));
        add("RTRIM", STRING, a -> Texts.trimEnd(a.text(0), among(a.text(1))));
        add("TRIM_PREFIX", STRING, a -> a.text(0).substring(a.text(0).startsWith(a.text(1)) ? a.text(1).length() : 0));
        add("TRIM_SUFFIX", STRING, a ->
                a.text(0).substring(0, a.text(0).length() - (a.text(0).endsWith(a.text(1)) ? a.text(1).length() : 0)));
        add("LOWER", STRING, a -> Texts.map(a.text(0), Character::toLowerCase));
        add("UPPER", STRING, a -> Texts.map(a.text(0), Character::toUpperCase));
        add("REPLACE", STRING, a -> Texts.replace(a.text(0), a.text(1), a.text(2)));
        add("REPEAT", STRING, a -> Texts.repeat(a.text(0), a.integer(1)));
        add("LPAD", STRING, a -> Texts.pad(a.text(0), a.integer(1), a.text(2), true));
        add("RPAD", STRING, a -> Texts.pad(a.text(0), a.integer(1), a.text(2), false));
        add("WORDS", LIST, a -> Texts.words(a.text(0)));
        add("SPLIT", LIST, a -> Texts.split(a.text(0), a.text(1)));
        add("LIST", LIST, a -> Arrays.copyOf(a.values, a.values.length, String[].class));
        add("ITEM", STRING, a -> item(Arrays.asList(a.list(0)), a.integer(1)));
        add("ARRAY_CONTAINS", BOOL, a -> Arrays.asList(a.list(0)).contains(a.text(1)));
    }

    private static IntPredicate among(String characters) {
        return c -> characters.indexOf(c) >= 0;
    }

    private static <T> T item(List<T> items, long index) {
        long at = index < 0 ? index + items.size() : index;
        return at >= 0 && at < items.size() ? items.get((int) at) : null;
    }

    private void searches() {
        add("REGEXP", BOOL, a -> Patterns.first(a.pattern(1), a.text(0)) != null);
        add("REGEXP_EXTRACT", STRING, a -> {
            MatchResult match = Patterns.first(a.pattern(1), a.text(0));
            return match == null ? null : match.group((int) a.integer(2));
        });
        add("REGEXP_EXTRACT_ALL", LIST, a -> Patterns.extractAll(a.pattern(1), a.text(0), (int) a.integer(2)));
        add("REGEXP_REPLACE", STRING, a -> Patterns.replace(a.pattern(1), a.text(0), a.text(2)));
        add("REGEXP_SPLIT", LIST, a -> Patterns.split(a.pattern(1), a.text(0)));
        add("URL_HOST", STRING, a -> Urls.host(a.text(0)));
        add("URL_PATH", STRING, a -> Urls.path(a.text(0)));
        add("URL_PARAMETER", STRING, a -> Urls.parameter(a.text(0), a.text(1)));
        add("URL_DECODE", STRING, a -> Urls.decode(a.text(0)));
    }

    private void arithmetic() {
        add("ADD_INT", INT, a -> Math.addExact(a.integer(0), a.integer(1)));
        add("SUBTRACT_INT", INT, a -> Math.subtractExact(a.integer(0), a.integer(1)));
        add("MULTIPLY_INT", INT, a -> Math.multiplyExact(a.integer(0), a.integer(1)));
        add("MOD_INT", INT, a -> divides(a).integer(0) % a.integer(1));
        add("DIV", INT, a -> divides(a).integer(1) == -1 ? Math.negateExact(a.integer(0)) : a.integer(0) / a.integer(1));
        add("ABS", INT, a -> Math.absExact(a.integer(0)));
        add("BITAND", INT, a -> a.integer(0) & a.integer(1));
        add("BITOR", INT, a -> a.integer(0) | a.integer(1));
        add("BITXOR", INT, a -> a.integer(0) ^ a.integer(1));
        add("ADD_FLOAT", FLOAT, a -> Numbers.finite(a.real(0) + a.real(1)));
        add("SUBTRACT_FLOAT", FLOAT, a -> Numbers.finite(a.real(0) - a.real(1)));
        add("MULTIPLY_FLOAT", FLOAT, a -> Numbers.finite(a.real(0) * a.real(1)));
        add("DIVIDE_FLOAT", FLOAT, a -> Numbers.finite(divides(a).real(0) / a.real(1)));
        add("MOD_FLOAT", FLOAT, a -> divides(a).real(0) % a.real(1));
        add("ROUND", FLOAT, a -> Numbers.round(a.real(0), a.integer(1)));
        add("COMPARE", INT, a -> (long) Values.compare(a.values[0], a.values[1]));
        add("LEAST", null, a -> Collections.min(Arrays.asList(a.values), Values::compare));
        add("GREATEST", null, a -> Collections.max(Arrays.asList(a.values), Values::compare));
    }

    private static Call.Arguments divides(Call.Arguments a) {
        if (a.real(1) == 0) {
            throw Fault.divisionByZero();
        }
        return a;
    }

    private void mathematics() {
        add("POWER", FLOAT, a -> Numbers.finite(Math.pow(a.real(0), a.real(1))));
        add("SQRT", FLOAT, a -> Numbers.finite(Math.sqrt(a.real(0))));
        add("EXP", FLOAT, a -> Numbers.finite(Math.exp(a.real(0))));
        add("LN", FLOAT, a -> Numbers.finite(Math.log(a.real(0))));
        add("LOG2", FLOAT, a -> Numbers.log2(a.real(0)));
        add("LOG10", FLOAT, a -> Numbers.finite(Math.log10(a.real(0))));
        add("ASIN", FLOAT, a -> Numbers.finite(Math.asin(a.real(0))));
        add("ACOS", FLOAT, a -> Numbers.finite(Math.acos(a.real(0))));
        add("DEGREES", FLOAT, a -> Numbers.finite(a.real(0) / Math.toRadians(1)));
        add("DISTANCE", FLOAT, a -> Places.distance(a.real(0), a.real(1), a.real(2), a.real(3)));
        add("CELL", STRING, a -> Places.cell(a.real(0), a.real(1), a.integer(2)));
        add("CELL_LAT", FLOAT, a -> Places.centre(a.text(0), 1, 90));
        add("CELL_LON", FLOAT, a -> Places.centre(a.text(0), 0, 180));
    }

    private void times() {
        add("EXTRACT", INT, a -> Times.extract(a.text(0), a.local(1)));
        add("DATE_TRUNC", TIME, a -> Times.truncate(a.unit(0), a.local(1)));
        add("TIMESTAMPADD", TIME, a -> Times.add(a.unit(0), a.integer(1), a.local(2)));
        add("TIMESTAMPDIFF", INT, a -> Times.between(a.unit(0), a.time(1), a.time(2), a.zone()));
        add("DATE_FORMAT", STRING, a -> a.layout(a.text(1)).format(a.local(0)));
        add("TO_TIMESTAMP", TIME, a -> found(a.layout(a.text(1)).parse(a.text(0), a.zone())));
        add("EPOCH", INT, a -> Math.floorDiv(Times.nanos(a.time(0)), a.unit(1).length()));
        add("FROM_EPOCH", TIME, a -> Times.add(a.unit(1), a.integer(0), Instant.EPOCH.atZone(ZoneOffset.UTC)));
        add("ADD_SECONDS", TIME, a -> Times.addSeconds(a.time(0), a.real(1)));
        add("SUBTRACT_SECONDS", TIME, a -> Times.addSeconds(a.time(0), -a.real(1)));
        add("SECONDS_BETWEEN", FLOAT, a -> Times.secondsBetween(a.time(0), a.time(1)));
        add("WITHIN", BOOL, a -> Duration.between(a.time(0), a.time(1)).abs().compareTo(Duration.ofNanos(a.integer(2))) <= 0);
    }

    private static Instant found(Instant time) {
        if (time == null) {
            throw new Fault("a value is not a time of the expected layout");
        }
        return time;
    }

    private void conversions() {
        add("FLOAT_TO_INT", INT, a -> Numbers.truncate(a.real(0)));
        add("TO_INT", INT, a -> Numbers.toInt(a.text(0)));
        add("TO_FLOAT", FLOAT, a -> Numbers.toFloat(a.text(0)));
        add("TO_STRING", STRING, a -> Values.text(a.values[0]));
        add("TO_BOOL", BOOL, a -> switch (Texts.map(Texts.trim(a.text(0), Texts::isSpace), Character::toUpperCase)) {
            case "1", "TRUE" -> true;
            case "0", "FALSE" -> false;
            default -> throw new Fault("a value is not true or false");
        });
        add("TO_TIME", TIME, a -> {
            String text = Texts.trim(a.text(0), Texts::isSpace);
            String clock = text.length() <= 10 ? "" : text.charAt(10) == ' ' ? " 15:04:05" : "T15:04:05Z07:00";
            return found(a.layout("2006-01-02" + clock).parse(text, ZoneOffset.UTC));
        });
    }

    private void json() {
        add("JSON", STRING, a -> unlessNull(Json.compact(a.text(0))));
        add("JSON_UNQUOTE", STRING, a -> Json.content(a.text(0)));
        add("JSON_MEMBER", STRING, a -> ofChildren(a, "{", children -> unlessNull(
                children.stream().filter(child -> child.key().equals(a.text(1))).map(Json.Child::value)
                        .reduce((earlier, later) -> later).orElse(null))));
        add("JSON_ELEMENT", STRING, a -> ofChildren(a, "[", children ->
                unlessNull(item(children.stream().map(Json.Child::value).toList(), a.integer(1)))));
        add("JSON_LENGTH", INT, a -> ofChildren(a, "[{", children -> (long) children.size()));
        add("JSON_KEYS", LIST,
                a -> ofChildren(a, "{", children -> children.stream().map(Json.Child::key).toArray(String[]::new)));
        add("JSON_ITEMS", LIST, a -> ofChildren(a, "[", children ->
                children.stream().map(child -> Json.content(child.value())).toArray(String[]::new)));
    }

    private static Object ofChildren(Call.Arguments a, String brackets, Function<List<Json.Child>, Object> body) {
        return brackets.indexOf(a.text(0).charAt(0)) < 0 ? null : body.apply(Json.children(a.text(0)));
    }

    private static String unlessNull(String json) {
        return "null".equals(json) ? null : json;
    }

    /** These finish what Flink's aggregate functions have gathered. */
    private void results() {
        add("TOTAL", INT, a -> ((BigDecimal) a.values[0]).longValueExact());
        add("DISTINCT", INT, a -> (long) a.bag(0).size());
        add("QUANTILE", FLOAT, a -> a.bag(0).isEmpty() ? null : Bags.quantile(a.bag(0), a.real(1)));
        add("TOP_STRING", LIST, a -> a.bag(0).isEmpty() ? null : Bags.top(a.bag(0), a.integer(1)).toArray(String[]::new));
        add("TOP_JSON", STRING, a -> topAsJson(a, Values::text));
        add("TOP", STRING, a -> topAsJson(a, Values::json));
    }

    private static String topAsJson(Call.Arguments a, Function<Object, String> spell) {
        return a.bag(0).isEmpty() ? null : Bags.top(a.bag(0), a.integer(1)).map(spell).collect(Collectors.joining(",", "[", "]"));
    }

    private void steps() {
        definitions.put("STATE", new Call.Definition(STRING, true, a -> null));
        definitions.put("UNTIMELY", new Call.Definition(STRING, true, a ->
                Windows.untimely(a.time(0), a.time(1), a.integer(2), a.integer(3))));
        definitions.put("WAIT", new Call.Definition(BOOL, true, a -> {
            a.delay.spend(a.integer(0));
            return true;
        }));
        definitions.put("RECORD", new Call.Definition(STRING, true, a -> {
            StringJoiner members = new StringJoiner(",", "{", "}");
            for (int i = 0; i < a.values.length; i += 2) {
                members.add(Json.quote(a.text(i)) + ":" + Values.json(a.values[i + 1]));
            }
            return members.toString();
        }));
    }
}
