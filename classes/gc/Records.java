package gc;

/** What the old-generation workloads fill the heap with: chains of small objects, a kilobyte a chain. */
final class Records {
    static final int PER_MEGABYTE = 1024;

    record Link(Link next, byte[] payload) {}

    private Records() {}

    static Link make() {
        Link chain = null;
        for (int i = 0; i < 8; i++) chain = new Link(chain, new byte[96]);
        return chain;
    }

    static Link[] megabytes(int count) {
        Link[] records = new Link[count * PER_MEGABYTE];
        for (int i = 0; i < records.length; i++) records[i] = make();
        return records;
    }
}
