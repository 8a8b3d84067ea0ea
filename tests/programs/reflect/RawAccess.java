// VarHandles and Unsafe on fields, arrays and native memory, at every width.
// @stress-every 4m
package reflect;

import static support.Show.attempt;
import static support.Show.failsWith;
import static support.Show.hot;
import static support.Show.show;

import java.lang.invoke.*;
import java.lang.reflect.Field;
import java.nio.*;
import java.util.List;
import sun.misc.Unsafe;

@SuppressWarnings({"deprecation", "removal"})
public class RawAccess {
    static final VarHandle FLAG = handle("flag", boolean.class), SMALL = handle("small", byte.class);
    static final VarHandle LETTER = handle("letter", char.class), WIDE = handle("wide", long.class);
    static final VarHandle REAL = handle("real", float.class), TEXT = handle("text", String.class);
    static final VarHandle LONGS = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.BIG_ENDIAN);
    static final VarHandle INTS = MethodHandles.byteBufferViewVarHandle(int[].class, ByteOrder.LITTLE_ENDIAN);
    static final VarHandle ELEMENTS = MethodHandles.arrayElementVarHandle(Object[].class);
    static int shared = 5;

    boolean flag;
    byte small = 100;
    char letter = 'a';
    long wide = -1;
    float real = Float.NaN;
    String text;

    static VarHandle handle(String name, Class<?> type) {
        try {
            return MethodHandles.lookup().findVarHandle(RawAccess.class, name, type);
        } catch (ReflectiveOperationException missing) {
            throw new IllegalArgumentException(missing);
        }
    }

    static Object fields() {
        RawAccess it = new RawAccess();
        return List.of((boolean) FLAG.getAndBitwiseXor(it, true), (byte) SMALL.getAndAdd(it, (byte) 100),
                (char) LETTER.compareAndExchange(it, 'a', 'é'), WIDE.compareAndSet(it, 0L, 1L),
                (long) WIDE.getAndBitwiseAndRelease(it, 1L << 40), REAL.compareAndSet(it, Float.NaN, -0f),
                TEXT.compareAndSet(it, (String) null, "set"), it.flag, it.small, it.letter, it.wide, it.real, it.text);
    }

    static void varHandles() {
        hot("fields", 6000, RawAccess::fields);
        hot("view", () -> {
            byte[] bytes = new byte[12];
            LONGS.set(bytes, 3, 0x0102_0304_0506_0708L);
            return bytes[4] + (long) LONGS.get(bytes, 1);
        });
        ByteBuffer direct = ByteBuffer.allocateDirect(16);
        INTS.getAndAdd(direct, 4, 0x0A0B_0C0D);
        show("direct", direct.getLong(0));
        attempt("misaligned", () -> INTS.getVolatile(direct, 1));
        attempt("beyond", () -> LONGS.get(new byte[8], 1));
        failsWith("store check", () -> ELEMENTS.setVolatile(new String[1], 0, 1));
        failsWith("null", () -> WIDE.get((RawAccess) null));
        failsWith("no such mode", () -> TEXT.getAndAdd(new RawAccess(), "more"));
        attempt("as a handle", () -> SMALL.toMethodHandle(VarHandle.AccessMode.GET_ACQUIRE).invoke(new RawAccess()));
    }

    /** The last store repeats the first, and is needed all the same. */
    static long overlapping(Unsafe unsafe, long words, int word) {
        long address = word == 0 ? words & Long.MAX_VALUE : words * 2 + 16 >>> 1;
        unsafe.putLong(address, 7);
        unsafe.putByte(address + 1, (byte) 1);
        unsafe.putLong(address, 7);
        return unsafe.getLong(address);
    }

    static void unsafe(Unsafe unsafe) throws Exception {
        RawAccess blank = (RawAccess) unsafe.allocateInstance(RawAccess.class);
        long wide = unsafe.objectFieldOffset(RawAccess.class.getDeclaredField("wide"));
        hot("aliases the field", () -> {
            blank.wide = 3;
            unsafe.getAndAddLong(blank, wide, 4);
            return blank.wide + blank.small;
        });
        Field field = RawAccess.class.getDeclaredField("shared");
        unsafe.putIntVolatile(unsafe.staticFieldBase(field), unsafe.staticFieldOffset(field), 6);
        show("static", shared);
        int[] ints = new int[4];
        hot("aliases another width", () -> {
            ints[1] = 0;
            unsafe.putByte(ints, Unsafe.ARRAY_INT_BASE_OFFSET + 5L, (byte) -1);
            return ints[1];
        });
        long memory = unsafe.reallocateMemory(unsafe.allocateMemory(8), 64);
        unsafe.setMemory(memory, 64, (byte) 1);
        unsafe.putDouble(memory + 3, 1.5);
        unsafe.copyMemory(null, memory, ints, Unsafe.ARRAY_INT_BASE_OFFSET, 15);
        unsafe.freeMemory(memory);
        show("native memory", ints);
        long words = unsafe.allocateMemory(16);
        hot("overlapping stores", () -> overlapping(unsafe, words, 0) + overlapping(unsafe, words, 1));
        unsafe.freeMemory(words);
        show("sizes", List.of(unsafe.addressSize(), unsafe.pageSize(), Unsafe.ARRAY_OBJECT_INDEX_SCALE));
        failsWith("too much", () -> unsafe.allocateMemory(Long.MAX_VALUE / 2));
        for (Class<?> type : List.of(Number.class, Runnable.class, int[].class, int.class, Class.class)) {
            failsWith("instance of " + type, () -> unsafe.allocateInstance(type));
        }
        failsWith("thrown", () -> unsafe.throwException(new java.io.IOException()));
    }

    public static void main(String[] args) throws Exception {
        varHandles();
        Field instance = Unsafe.class.getDeclaredField("theUnsafe");
        instance.setAccessible(true);
        unsafe((Unsafe) instance.get(null));
    }
}
