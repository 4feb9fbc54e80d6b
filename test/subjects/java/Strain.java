import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

// Leaves methods in the less usual ways. Each `fooOuter` is called only by `round`, and is the
// only caller of `fooInner`. With the argument `virtual`, it runs on a virtual thread that yields.
public class Strain {
  static final RuntimeException THROWN = new RuntimeException();
  static final long[] FROM = new long[512], TO = new long[512];
  static final Object[] KEPT = new Object[4096];
  static MethodHandle handle;
  static volatile long result;

  static long throwInner(long x) {
    if (x != 0) throw THROWN;
    return x;
  }

  static long throwOuter(long x) {
    try {
      return throwInner(x | 1);
    } catch (RuntimeException e) {
      return x + 1;
    }
  }

  static long copyInner(long x) {
    System.arraycopy(FROM, 0, TO, 0, 256 + (int) (x & 255));
    return x + (long) Math.sin(x & 1023);
  }

  static long copyOuter(long x) {
    return copyInner(x) + 2;
  }

  static long handleInner(long x, long a, long b, long c, long d, long e, long f, long g) {
    for (int i = 0; i < 100; i++) x = x * 31 + (x >>> 7);
    return x + a + b + c + d + e + f + g;
  }

  static long handleOuter(long x) throws Throwable {
    return (long) handle.invokeExact(x, x, x, x, x, x, x, x);
  }

  static synchronized long allocateInner(long x) {
    KEPT[(int) (x & 4095)] = new long[64];
    return x * 31 + System.nanoTime();
  }

  static long allocateOuter(long x) {
    return allocateInner(x) + 3;
  }

  static long yieldInner(long x) {
    Thread.yield();
    for (int i = 0; i < 2001; i++) x = x * 31 + (x >>> 7);
    return x;
  }

  static long yieldOuter(long x) {
    return yieldInner(x) + 4;
  }

  static long round(long x, boolean yields) throws Throwable {
    x = allocateOuter(handleOuter(copyOuter(throwOuter(x))));
    return yields ? yieldOuter(x) : x;
  }

  static Object forever(boolean yields) {
    try {
      for (long count = 0; ; count++) {
        result = round(result, yields);
        if (count == 1000) System.out.println("ready");
      }
    } catch (Throwable e) {
      throw new IllegalStateException(e);
    }
  }

  public static void main(String[] arguments) throws Exception {
    Class<?>[] types = new Class<?>[8];
    java.util.Arrays.fill(types, long.class);
    MethodType type = MethodType.methodType(long.class, types);
    handle = MethodHandles.lookup().findStatic(Strain.class, "handleInner", type);
    if (arguments.length == 0) forever(false);
    // By reflection, as JDK 17 compiles this too.
    Object threads = Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
    ((ExecutorService) threads).submit(() -> forever(true)).get();
  }
}
