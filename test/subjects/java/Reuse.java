import java.nio.charset.StandardCharsets;
import java.util.function.LongUnaryOperator;

// Loads one class after another, runs it until it is compiled, and has it unloaded, so that its
// code and its methods' memory go to the next. They are named Gen00001, Gen00002 and so on, and
// `even` and `odd` run only those of their kind.
public class Reuse {
  static class Loader extends ClassLoader {
    Class<?> define(String template, int number) {
      String name = "Gen" + Integer.toString(100000 + number).substring(1);
      byte[] bytes = template.replace("Gen00000", name).getBytes(StandardCharsets.ISO_8859_1);
      return defineClass(name, bytes, 0, bytes.length);
    }
  }

  static long even(LongUnaryOperator each, long x) {
    return each.applyAsLong(x);
  }

  static long odd(LongUnaryOperator each, long x) {
    return each.applyAsLong(x);
  }

  static long runOne(String template, int number, long nanoseconds) throws Exception {
    var constructor = new Loader().define(template, number).getDeclaredConstructor();
    constructor.setAccessible(true);
    var each = (LongUnaryOperator) constructor.newInstance();
    long x = number;
    for (long end = System.nanoTime() + nanoseconds; System.nanoTime() < end; )
      x = number % 2 == 0 ? even(each, x) : odd(each, x);
    return x;
  }

  // The argument is how many milliseconds each class runs for.
  public static void main(String[] arguments) throws Exception {
    byte[] bytes = Reuse.class.getResourceAsStream("Gen00000.class").readAllBytes();
    String template = new String(bytes, StandardCharsets.ISO_8859_1);
    for (int number = 1; number < 100000; number++) {
      runOne(template, number, 1_000_000 * Long.parseLong(arguments[0]));
      System.gc();
      if (number == 3) System.out.println("ready");
    }
  }
}

class Gen00000 implements LongUnaryOperator {
  static long spin(long x) {
    for (int i = 0; i < 2001; i++) x = x * 31 + (x >>> 7);
    return x;
  }

  public long applyAsLong(long x) {
    return spin(x) + 1;
  }
}
