// Classes that changed after their users were compiled: each LinkageError comes where it is due, again and again, from hot
// code too. The loader gives the bytes of each class `XxxV2` for `XxxV1`.
package linking;

import static support.Show.failsWith;
import static support.Show.show;

import support.Loader;
import support.Show;

public class Changed {
    public static class Users implements Runnable {
        static final int CASES = 22;

        static Object use(int number) {
            return switch (number) {
                case 0 -> new MembersV1().removedField;
                case 1 -> new MembersV1().removed();
                case 2 -> new MembersV1().nowStatic;
                case 3 -> new MembersV1().nowStatic();
                case 4 -> MembersV1.nowInstance();
                case 5 -> new MembersV1().nowPrivate;
                case 6 -> new MembersV1().nowPrivate();
                case 7 -> new MembersV1().nowFinal = 1;
                case 8 -> new MembersV1().nowNative();
                case 9 -> new MembersV1(1);
                case 10 -> new NowAbstractV1();
                case 11 -> NowInterfaceV1.call();
                case 12 -> ((Left) new ForgetfulV1()).name();
                case 13 -> ((Left) new BothSides()).name();
                case 14 -> new BothSides().name();
                case 15 -> ((GrownV1) new Stale()).added();
                case 16 -> new ExtendsFinal();
                case 17 -> new OverridesFinal();
                case 18 -> new NotPermitted();
                case 19 -> new Gone[0];
                case 20 -> new CircleV1();
                case 21 -> new ExtendsInterface();
                default -> (Object) null instanceof Gone ? (Gone) null : "null needs no class";
            };
        }

        static Object outcome(int number) {
            try {
                return use(number);
            } catch (LinkageError expected) {
                return expected.getClass();
            }
        }

        @Override public void run() {
            for (int i = 0; i < Show.HOT; i++) use(CASES);
            for (int i = 0; i <= CASES; i++) {
                int number = i;
                failsWith("case " + number, () -> use(number));
                Show.hot("again", number < 16 ? 1500 : 3, () -> outcome(number));
            }
        }
    }

    public static void main(String[] args) throws Exception {
        Loader loader = new Loader("changed", name -> name.startsWith("linking.")) {
            @Override protected byte[] bytesOf(String name) {
                return name.endsWith("Gone") ? null : replace(classFile(name.replace("V1", "V2")), "V2", "V1");
            }
        };
        loader.<Runnable>instance("linking.Changed$Users").run();
        show("unchanged", Users.use(13));
    }
}

class MembersV1 {
    int removedField, nowStatic, nowPrivate, nowFinal;

    MembersV1() {}
    MembersV1(int removed) {}
    int removed() { return 0; }
    int nowStatic() { return 0; }
    static int nowInstance() { return 0; }
    int nowPrivate() { return 0; }
    int nowNative() { return 0; }
}

class MembersV2 {
    long removedField;
    static int nowStatic;
    private int nowPrivate;
    final int nowFinal = 0;

    static int nowStatic() { return 0; }
    int nowInstance() { return 0; }
    private int nowPrivate() { return 0; }
    native int nowNative();
}

class NowAbstractV1 {}
abstract class NowAbstractV2 {}

class NowInterfaceV1 { static int call() { return 0; } }
interface NowInterfaceV2 { static int call() { return 0; } }
class ExtendsInterface extends NowInterfaceV1 {}

interface Left { default String name() { return "left"; } }
interface RightV1 {}
interface RightV2 { default String name() { return "right"; } }
class BothSides implements Left, RightV1 {}
class ForgetfulV1 implements Left {}
class ForgetfulV2 {}

interface GrownV1 { default int added() { return 0; } }
interface GrownV2 { int added(); }
class Stale implements GrownV1 {}

class NowFinalV1 {}
final class NowFinalV2 {}
class ExtendsFinal extends NowFinalV1 {}

class FinalMethodV1 { void run() {} }
class FinalMethodV2 { final void run() {} }
class OverridesFinal extends FinalMethodV1 { @Override void run() {} }

class NowSealedV1 {}
sealed class NowSealedV2 { static final class Only extends NowSealedV2 {} }
class NotPermitted extends NowSealedV1 {}

class Gone {}

class CircleV1 {}
class CircleV2 extends Arc {}
class Arc extends CircleV1 {}
