package tsalps;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.api.connector.source.SourceSplit;
import org.apache.flink.core.io.SimpleVersionedSerializer;

/** The work of one reader: a file that ends, or all that a read follows. Checkpoints hold its public fields. */
final class Split implements SourceSplit {
    public String id;
    public List<Cursor> cursors = new ArrayList<>();
    /** How many files have been followed. */
    public long files;
    /** The newest date that a followed file has had, in milliseconds. */
    public long modified;
    public long watermark = Clock.NONE;
    /** The time at which all records of input that ends arrive, in milliseconds. */
    public long arrival;
    /** How many records of a recording have been read, in all laps. The first came at arrival. */
    public long replayed;

    @Override
    public String splitId() {
        return id;
    }

    static <T> SimpleVersionedSerializer<T> serializer(Class<T> type) {
        return new SimpleVersionedSerializer<>() {
            @Override
            public int getVersion() {
                return 1;
            }

            @Override
            public byte[] serialize(T state) {
                return Json.write(state).getBytes(StandardCharsets.UTF_8);
            }

            @Override
            public T deserialize(int version, byte[] state) throws IOException {
                if (version != getVersion()) {
                    throw new IOException("the state of a read has version " + version + "; use the tsalps that saved it");
                }
                return Json.read(new String(state, StandardCharsets.UTF_8), type);
            }
        };
    }
}
