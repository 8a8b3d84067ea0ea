// Files through java.io and java.nio: streams, channels, mappings, locks, links, watches and archives.
package library;

import static java.nio.file.StandardOpenOption.*;
import static support.Show.attempt;
import static support.Show.fails;
import static support.Show.failsWith;
import static support.Show.show;

import java.io.*;
import java.nio.*;
import java.nio.channels.*;
import java.nio.file.*;
import java.nio.file.attribute.*;
import java.util.*;
import java.util.function.Consumer;
import java.util.stream.Stream;
import java.util.zip.*;

public class FileSystem {
    static void streams() throws IOException {
        File file = new File("données.bin");
        try (DataOutputStream out = new DataOutputStream(new FileOutputStream(file))) {
            out.writeUTF("é\0\uD83D\uDE00");
            out.writeDouble(Math.E);
            out.write(new byte[100_000]);
        }
        try (RandomAccessFile in = new RandomAccessFile(file, "rw")) {
            show("read back", in.readUTF() + in.readDouble() + " " + in.length());
            in.setLength(3);
            attempt("past the end", in::readLong);
        }
        FileInputStream closed = new FileInputStream(file);
        fails("bad range", () -> closed.read(new byte[4], 3, 2));
        closed.close();
        attempt("closed", closed::read);
        attempt("missing", () -> new FileReader("missing/file"));
        show("renamed", file.renameTo(new File("b")) + " " + Arrays.toString(new File(".").list()));
    }

    static void channels() throws IOException {
        try (FileChannel channel = FileChannel.open(Path.of("mapped"), CREATE, READ, WRITE)) {
            MappedByteBuffer mapped = channel.map(FileChannel.MapMode.READ_WRITE, 0, 1 << 16);
            for (int i = 0; mapped.remaining() >= 8; i++) mapped.putLong(i * 0x0101_0101_0101L);
            mapped.force();
            ByteBuffer direct = ByteBuffer.allocateDirect(64).order(ByteOrder.LITTLE_ENDIAN);
            channel.read(direct, 801);
            int[] swapped = new int[4];
            mapped.rewind().position(803).asIntBuffer().get(swapped);
            show("mapped", direct.getLong(3) + " " + Arrays.toString(swapped) + " " + direct.flip().mismatch(mapped));
            show("lock", channel.lock().isValid());
            attempt("locked twice", channel::tryLock);
            Thread.currentThread().interrupt();
            attempt("interrupted", () -> channel.read(ByteBuffer.allocate(1)));
            show("closed by it", Thread.interrupted() && !channel.isOpen());
        }
    }

    /** The error may come a little after the access. */
    static void truncated(Consumer<ByteBuffer> access) throws IOException, InterruptedException {
        try (FileChannel channel = FileChannel.open(Path.of("truncated"), CREATE, READ, WRITE)) {
            MappedByteBuffer mapped = channel.map(FileChannel.MapMode.READ_WRITE, 0, 1 << 16);
            channel.truncate(0);
            access.accept(mapped);
            Thread.sleep(1);
            System.gc();
        }
    }

    static void paths() throws IOException, InterruptedException {
        Path folder = Files.createDirectories(Path.of("tree/branch"));
        try (WatchService watcher = FileSystems.getDefault().newWatchService()) {
            folder.register(watcher, StandardWatchEventKinds.ENTRY_CREATE);
            Files.write(folder.resolve("leaf"), List.of("one", "two"));
            show("watched", watcher.take().pollEvents().get(0).context());
        }
        Path link = Files.createSymbolicLink(Path.of("tree/link"), Path.of("branch/leaf"));
        Files.setPosixFilePermissions(link, PosixFilePermissions.fromString("rw-r-----"));
        Files.setLastModifiedTime(link, FileTime.fromMillis(1_000_000_000_000L));
        show("attributes", new TreeMap<>(Files.readAttributes(link, "size,lastModifiedTime,isRegularFile")));
        try (Stream<Path> walk = Files.walk(Path.of("tree"))) {
            show("walk", walk.sorted().toList() + " " + Files.readAllLines(link));
        }
        failsWith("not empty", () -> Files.delete(folder));
        fails("exists", () -> Files.createFile(link));
    }

    static void archives() throws IOException {
        try (ZipOutputStream zip = new ZipOutputStream(new FileOutputStream("archive.zip"))) {
            zip.putNextEntry(new ZipEntry("inside/text"));
            zip.write("squeeze ".repeat(5000).getBytes());
        }
        try (ZipFile zip = new ZipFile("archive.zip"); var mounted = FileSystems.newFileSystem(Path.of("archive.zip"))) {
            Adler32 sum = new Adler32();
            sum.update(Files.readAllBytes(mounted.getPath("inside/text")));
            show("zip", zip.getEntry("inside/text").getCrc() + " " + sum.getValue());
        }
        attempt("not gzip", () -> new GZIPInputStream(new FileInputStream("archive.zip")));
    }

    public static void main(String[] args) throws Exception {
        streams();
        channels();
        failsWith("beyond a truncated file", () -> truncated(mapped -> mapped.putInt(9000, 1)));
        failsWith("in bulk", () -> truncated(mapped -> mapped.get(new byte[20_000])));
        paths();
        archives();
    }
}
