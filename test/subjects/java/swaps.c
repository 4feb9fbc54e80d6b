// The native method of Swaps.java, which works for a while and then calls back into Java.
#include <jni.h>

__attribute__((noinline)) static jlong work_in_c(unsigned long x) {
  for (int i = 0; i < 1000; i++) x = x * 31 + (x >> 7);
  return x;
}

JNIEXPORT jlong JNICALL Java_Swaps_throughC(JNIEnv* env, jclass swaps, jlong x) {
  static jmethodID callback;
  if (!callback) callback = (*env)->GetStaticMethodID(env, swaps, "fromC", "(J)J");
  return (*env)->CallStaticLongMethod(env, swaps, callback, work_in_c(x)) ^ 1;
}
