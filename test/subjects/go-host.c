// Runs a Go runtime that is in a shared library.
#include <unistd.h>

void StartGo(void);

int main(void) {
  StartGo();
  sleep(60);
}
