// Maps the first file as code, deletes it, and at once maps the second in its place.
#include <fcntl.h>
#include <stddef.h>
#include <sys/mman.h>
#include <unistd.h>

int main(int count, char** paths) {
  if (count != 3) return 2;
  const int first = open(paths[1], O_RDONLY), second = open(paths[2], O_RDONLY);
  unlink(paths[1]);
  void* place = mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, first, 0);
  mmap(place, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_FIXED, second, 0);
  usleep(500000);
  return 0;
}
