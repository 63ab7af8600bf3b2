package tsalps;

import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.runtime.streamrecord.LatencyMarker;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.table.data.RowData;

/**
 * Follows the read of a trial, and sends marks among its rows. Each has the time up to which all arrivals have been read.
 * Marks queue as rows do but pass through windows, so a {@link Probe} learns from them how far behind the job is.
 */
final class Marker extends AbstractStreamOperator<RowData> implements OneInputStreamOperator<RowData, RowData> {
    private static final long PERIOD_MILLIS = 20;
    /** A mark takes one way at random at each fork, so several are sent at a time. */
    private static final int MARKS = 16;

    private final int arrivalColumn;
    private final long gap;
    /** When the next row arrives, in nanoseconds. It is 0 until one has been read. */
    private long nextArrival;

    Marker(Spelling spelling, Replay replay) {
        arrivalColumn = Rows.lineColumn(spelling);
        gap = replay.nanos(1);
    }

    @Override
    public void open() {
        getProcessingTimeService().scheduleWithFixedDelay(due -> mark(), PERIOD_MILLIS, PERIOD_MILLIS);
    }

    private void mark() {
        for (int i = 0; nextArrival > 0 && i < MARKS; i++) {
            output.emitLatencyMarker(new LatencyMarker(Math.min(nextArrival, Replay.now()), getOperatorID(), 0));
        }
    }

    @Override
    public void processElement(StreamRecord<RowData> row) {
        nextArrival = row.getValue().getLong(arrivalColumn) + gap;
        output.collect(row);
    }
}
