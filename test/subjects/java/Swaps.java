import java.util.function.LongUnaryOperator;

// Swaps among five chains, each of which runs for a few microseconds. A method has only the
// caller that test/support/java.ts gives it. The argument is the library built from swaps.c.
public class Swaps {
  static long spinA(long x) {
    for (int i = 0; i < 2001; i++) x = x * 31 + (x >>> 7);
    return x;
  }

  static long spinB(long x) {
    for (int i = 0; i < 4001; i++) x = x * 31 + (x >>> 7);
    return x;
  }

  static long spinC(long x) {
    for (int i = 0; i < 2001; i++) x = x * 31 + (x >>> 7);
    return x;
  }

  static long spinD(long x) {
    for (int i = 0; i < 2001; i++) x = x * 31 + (x >>> 7);
    return x;
  }

  static long a1(long x) {
    return spinA(x) + 1;
  }

  static long b2(long x) {
    return spinB(x) + 2;
  }

  static long b1(long x) {
    return b2(x) + 3;
  }

  static native long throughC(long x);

  static long fromC(long x) {
    return spinC(x) + 4;
  }

  static long recurse(long x, int depth) {
    return depth == 0 ? spinD(x) : recurse(x, depth - 1) + 5;
  }

  static class A implements LongUnaryOperator {
    public long applyAsLong(long x) {
      return a1(x);
    }
  }

  static class B implements LongUnaryOperator {
    public long applyAsLong(long x) {
      return b1(x);
    }
  }

  static class C implements LongUnaryOperator {
    public long applyAsLong(long x) {
      return throughC(x);
    }
  }

  static class D implements LongUnaryOperator {
    public long applyAsLong(long x) {
      return recurse(x, 6);
    }
  }

  // Its callees are so small that most of its time goes to stubs, prologues and epilogues.
  static class E implements LongUnaryOperator {
    final Small[] all = {new Add(), new Multiply(), new Shift(), new Add()};

    public long applyAsLong(long x) {
      for (int i = 0; i < 500; i++) x = all[i & 3].step(x);
      return x;
    }
  }

  interface Small {
    long step(long x);
  }

  static class Add implements Small {
    public long step(long x) {
      return x + 3;
    }
  }

  static class Multiply implements Small {
    public long step(long x) {
      return x * 7;
    }
  }

  static class Shift implements Small {
    public long step(long x) {
      return x ^ (x >>> 5);
    }
  }

  static final LongUnaryOperator[] CHAINS = {new A(), new B(), new C(), new D(), new E()};
  static volatile long result;

  static long round(long x) {
    for (LongUnaryOperator chain : CHAINS) x = chain.applyAsLong(x);
    return x;
  }

  public static void main(String[] arguments) {
    System.load(arguments[0]);
    long rounds = arguments.length > 1 ? Long.parseLong(arguments[1]) : Long.MAX_VALUE;
    long ready = System.nanoTime() + 500_000_000;
    for (long x = 1; rounds-- > 0; ) {
      result = x = round(x);
      if (ready == 0 || System.nanoTime() < ready) continue;
      System.out.println("ready");
      ready = 0;
    }
  }
}
