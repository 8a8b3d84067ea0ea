package generator;

import java.util.List;

/**
 * The library calls that the VM has stand-ins for, by subject. A line is an expression, or statements that end in one.
 * {@code $text} is an argument that {@code Inputs.text()} draws, and {@code $text2} is another. {@code <a|b>} is either.
 * In a line that starts with types and a colon, {@code T} is one of them, and {@code $T} and {@code $Ts} are a value and an array.
 */
final class CallTable {
    private static final String SEARCHES = """
            $text.<indexOf|indexOf|lastIndexOf>($point)
            $text.<indexOf|indexOf|lastIndexOf>($point, $offset)
            $text.<indexOf|lastIndexOf|contains|startsWith|endsWith>($text2)
            $text.<indexOf|lastIndexOf|startsWith>($text2, $offset)
            new StringBuilder($text).indexOf($text2, $offset)
            $text.<equals|equals|compareTo|compareToIgnoreCase|contentEquals>($text2)
            """;

    private static final String TEXT = """
            $text.<hashCode|toCharArray|toUpperCase|strip>()
            $text.<charAt|codePointAt|substring>($offset)
            $text.<concat($text2)|replace($char, $char2)|regionMatches($offset, $text2, $offset2, $count)>
            $text.getChars($offset, $offset + $count, $chars, $offset2); 0
            new String($chars, $offset, $count)
            new String($bytes, $offset, $count, java.nio.charset.StandardCharsets.<UTF_8|ISO_8859_1|US_ASCII|UTF_16LE>)
            $text.getBytes(java.nio.charset.StandardCharsets.<UTF_8|ISO_8859_1|US_ASCII>)
            java.nio.charset.StandardCharsets.<UTF_8|ISO_8859_1|US_ASCII>.newEncoder().encode(\
            java.nio.CharBuffer.wrap($chars, $offset, $count), java.nio.ByteBuffer.wrap($bytes), true).toString()
            StringBuilder all = new StringBuilder($text).append($chars, $offset, $count); all.setCharAt($offset2, $char); all.toString()
            new StringBuilder($text).<append($text2)|insert($offset, $text2)|reverse()|appendCodePoint($point)>.toString()
            """;

    private static final String ARRAYS = """
            byte char short int long float double: Arrays.fill($Ts, <|$offset, $offset + $count, >$T); 0
            byte char short int long float double: Arrays.<equals|mismatch|compare>($Ts, $Ts2)
            byte char short int long double: Arrays.<equals|mismatch|compare>($Ts, $offset, $offset + $count, $Ts2, $offset2, $offset2 + $count)
            byte char short int long: Arrays.hashCode($Ts)
            byte char short int long object: System.arraycopy($Ts, $offset, <$Ts|$Ts2>, $offset2, $count); 0
            System.arraycopy(<$objects|$object|$ints>, $offset, <$object2|$objects2>, $offset2, $count); 0
            byte char int long object: <$Ts.clone()|Arrays.copyOf($Ts, $count)|Arrays.copyOfRange($Ts, $offset, $offset + $count)>
            java.nio.ByteBuffer.wrap($bytes).order(java.nio.ByteOrder.<BIG|LITTLE>_ENDIAN)\
            .<getChar($offset)|getInt($offset)|getLong($offset)|putLong($offset, $long).get(0)|putShort($offset, $short).get(0)>
            java.nio.ByteBuffer.wrap($bytes, $offset, $count).<mismatch|compareTo>(java.nio.ByteBuffer.wrap($bytes2))
            byte char short int long: (T) Library.T_ELEMENT.<getAndAdd|getAndSet|getAndBitwiseXor>($Ts, $offset, $T)
            byte char short int long: (T) Library.T_ELEMENT.compareAndExchange($Ts, $offset, <$T2|$Ts[0]>, $T)
            """;

    /** These may differ from java's in the last bit, so only their distance from StrictMath's is printed. */
    private static final String FUNCTIONS = """
            Library.near(Math.sin($angle), StrictMath.sin($angle)) + Library.near(Math.cos($angle), StrictMath.cos($angle))
            Library.near(Math.tan($angle), StrictMath.tan($angle))
            sin cos tan exp log log10: Library.near(Math.T($double), StrictMath.T($double))
            Library.near(Math.pow($double, $exponent), StrictMath.pow($double, $exponent))
            double base = Math.abs($double); Double.compare(Math.pow(base, <0.5), Math.sqrt(base))|2), base * base)|1), base)>
            Math.pow($byte % 12, $count & 7)
            """;

    private static final String NUMBERS = """
            Math.<sqrt|floor|ceil|rint|abs|round|signum>($double)
            int long float double: Math.<min($T, $T2)|max($T, $T2)|abs($T)>
            float double: Math.fma($T, $T2, $T3)
            Math.multiplyHigh($long, $long2)
            Integer.<bitCount|numberOfLeadingZeros|numberOfTrailingZeros|reverseBytes|reverse>($int)
            Long.<bitCount|numberOfLeadingZeros|numberOfTrailingZeros|reverseBytes|reverse>($long)
            Integer.<rotateLeft|rotateRight|divideUnsigned|remainderUnsigned|compareUnsigned>($int, $int2)
            Long.<rotateLeft($long, $int)|rotateRight($long, $int)|divideUnsigned($long, $long2)|remainderUnsigned($long, $long2)>
            <Short.reverseBytes($short)|Character.reverseBytes($char)|Float.floatToIntBits($float)|Double.doubleToLongBits($double)>
            <Float.intBitsToFloat($int)|Double.longBitsToDouble($long)>
            Objects.checkIndex(<$offset, $count + 9|$int, $int2|$long, $long2>)
            """;

    private static final String CLASSES = """
            $type.<isInstance($object)|cast($object)|isAssignableFrom($type2)|isAssignableFrom($object.getClass())>
            $type.<getSuperclass|isArray|isInterface|isPrimitive|isHidden|getModifiers|getComponentType>()
            java.lang.reflect.Array.<newInstance($type, $count % 999)|getLength($object)>
            new java.lang.ref.WeakReference<Object>(Library.KEPT).refersTo($int > 0 ? Library.KEPT : $object)
            System.identityHashCode($object) == System.identityHashCode(<$object|null>)
            (long) Library.<DIVIDE|GUARDED|CAUGHT>.invoke(<$int|$long|$char|$object>, <$int2|$byte>)
            """;

    private static final String CODES = """
            $big.<multiply($big2)|multiply($big)|pow(3)|modPow(java.math.BigInteger.valueOf($short & 63), $big2)>
            var digest = java.security.MessageDigest.getInstance("<MD5|SHA-1|SHA-224|SHA-256|SHA-384|SHA-512>"); \
            digest.update($bytes, $offset, $count); digest.digest($bytes2)
            var sum = new java.util.zip.<CRC32|CRC32C|Adler32>(); sum.update($int); sum.update($bytes, $offset, $count); \
            sum.update(Library.direct($bytes2).position($offset2)); sum.getValue()
            Library.aes("<ECB/PKCS5Padding|CBC/PKCS5Padding|CTR/NoPadding|GCM/NoPadding>", $long, $bytes, $offset, $count)
            Base64.<getEncoder()|getUrlEncoder()|getMimeEncoder()|getEncoder().withoutPadding()>.encode($bytes<|, $bytes2>)
            byte[] code = Base64.<getEncoder|getUrlEncoder|getMimeEncoder>().encode($bytes); if ($int % 3 == 0) code[$offset] = $byte; \
            Base64.<getDecoder|getUrlDecoder|getMimeDecoder>().decode(code)
            """;

    static final List<List<String>> SUBJECTS = List.of(SEARCHES, TEXT, ARRAYS, ARRAYS, FUNCTIONS, NUMBERS, CLASSES, CODES)
            .stream().map(subject -> subject.lines().toList()).toList();

    private CallTable() {}
}
