import java.util.concurrent.locks.LockSupport;

// Three threads that wait for ever, each in its own way, and one that runs.
public class Waits {
  static final Object HELD = new Object();
  static volatile long result;

  static void nap(long milliseconds) {
    try {
      if (milliseconds > 0) Thread.sleep(milliseconds);
    } catch (InterruptedException e) {
      throw new IllegalStateException(e);
    }
  }

  static void sleeper() {
    // The early calls get `nap` compiled, and the last makes the JVM give that code up.
    for (int i = 0; i <= 200_000; i++) nap(i < 200_000 ? 0 : 1_000_000);
  }

  static void blocked() {
    synchronized (HELD) {
      result++;
    }
  }

  static void parked() {
    while (true) LockSupport.park();
  }

  static long spin(long x) {
    for (int i = 0; i < 200_001; i++) x = x * 31 + (x >>> 7);
    return x;
  }

  static void runner() {
    while (true) result = spin(result + 1);
  }

  public static void main(String[] arguments) throws Exception {
    synchronized (HELD) {
      Thread[] waiting = {
        new Thread(Waits::sleeper, "sleeper"),
        new Thread(Waits::blocked, "blocked"),
        new Thread(Waits::parked, "parked"),
      };
      new Thread(Waits::runner, "runner").start();
      for (Thread each : waiting) each.start();
      for (Thread each : waiting) while (each.getState() == Thread.State.RUNNABLE) nap(10);
      nap(200);
      System.out.println("ready");
      nap(1_000_000);
    }
  }
}
