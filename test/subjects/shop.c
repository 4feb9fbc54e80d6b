// A server with two threads: `main` has a hot spot that SLOW_TAX moves, and the stacks of
// `printer` outgrow any copy.
#include <pthread.h>
#include <sys/prctl.h>

#include "subject.h"

#ifdef SLOW_TAX
enum { kTaxTurns = 900000 };
#else
enum { kTaxTurns = 100000 };
#endif

FRAME void look_up_price(void) { SPIN(300000); }

FRAME void add_tax(void) { SPIN(kTaxTurns); }

FRAME void price_order(int nesting) {
  if (nesting > 0) {
    price_order(nesting - 1);
  } else {
    look_up_price();
    add_tax();
  }
  KEEP_FRAME();
}

FRAME void format_receipt(void) {
  volatile char page[100000];
  page[0] = 1;
  SPIN(600000);
  page[1] = page[0];
}

FRAME void* print_receipts(void* nothing) {
  prctl(PR_SET_NAME, "printer");
  for (;; usleep(4000)) format_receipt();
  return nothing;
}

int main(void) {
  pthread_t thread;
  pthread_create(&thread, 0, print_receipts, 0);
  announce();
  for (;;) price_order(3);
}
