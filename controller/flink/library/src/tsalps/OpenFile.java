package tsalps;

import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;
import java.util.zip.ZipException;

/** Reads the records of a file from a cursor on, and moves that. */
final class OpenFile implements Closeable {
    /** How much of a line that is too long the rejects get. */
    private static final int SHOWN_BYTES = 1 << 20;
    private static final long QUOTE_MILLIS = 2000;

    final Cursor cursor;
    private final Spelling spelling;
    private final InputStream text;
    private final Lines lines;
    private Decoder decoder;
    /** The number of the line at which the last record started. */
    long line;

    OpenFile(Spelling spelling, Cursor cursor, Inputs.File file, boolean ends) throws IOException {
        this(spelling, cursor, Inputs.open(file, cursor.offset, ends), ends);
    }

    /** text starts at the cursor. */
    OpenFile(Spelling spelling, Cursor cursor, InputStream text, boolean ends) {
        this.spelling = spelling;
        this.cursor = cursor;
        this.text = text;
        lines = new Lines(text, cursor.offset == 0, ends);
    }

    /** Returns null when there is no more, or none yet. */
    Decoder.Decoded next() throws IOException {
        try {
            return decoder != null || begin() ? record() : null;
        } catch (Fault fault) {
            throw new Refusal("cannot read " + cursor.path + ": " + fault.getMessage());
        } catch (EOFException | ZipException e) {
            throw new Refusal("cannot read " + cursor.path + ": the archive is cut short or damaged after line " + cursor.lines);
        }
    }

    private boolean begin() throws IOException {
        Lines.Line first = lines.peek(0);
        if (first == null) {
            return false;
        }
        byte[] mark = Arrays.copyOf(first.bytes(), 2);
        if (cursor.offset == 0 && (mark[0] == -1 && mark[1] == -2 || mark[0] == -2 && mark[1] == -1)) {
            throw new Fault("it is UTF-16, and on Flink text is read only as UTF-8; convert it");
        }
        if (spelling.is("csv") && cursor.head == null) {
            CsvSearch.Start start = new CsvSearch(spelling, lines).find();
            if (start == null) {
                return false;
            }
            cursor.head = start.head();
            pass(start.body());
        }
        decoder = Decoder.of(spelling, cursor.head);
        return true;
    }

    private Decoder.Decoded record() throws IOException {
        Decoder.Decoded decoded = null;
        while (decoded == null && lines.peek(0) != null) {
            int count = decoder instanceof CsvDecoder csv ? rowLines(csv) : 1;
            if (count == 0) {
                return null;
            }
            byte[] bytes = lines.bytes(0, count);
            decoded = lines.size(0, count) <= Lines.MAX_BYTES ? decoder.decode(bytes) : new Decoder.Decoded(
                    Arrays.copyOf(bytes, SHOWN_BYTES), null, "the line is longer than 16 MiB; this is its start");
            line = cursor.lines + 1;
            pass(count);
        }
        return decoded;
    }

    /** Live input gives up on a closing quote after a while, if the next line looks like a row. */
    private int rowLines(CsvDecoder csv) throws IOException {
        int count = csv.rowLines(lines);
        if (count > 0 || lines.peek(1) == null || !csv.isRow(lines.text(1, 1))) {
            return count;
        }
        if (cursor.unclosedMillis == 0) {
            cursor.unclosedMillis = System.currentTimeMillis();
        }
        return System.currentTimeMillis() - cursor.unclosedMillis > QUOTE_MILLIS ? 1 : 0;
    }

    private void pass(int count) {
        for (int i = 0; i < count; i++) {
            cursor.pass(lines.take());
        }
    }

    @Override
    public void close() throws IOException {
        text.close();
    }
}
