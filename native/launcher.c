// The `unspool` of a deb, a tar.gz or an AppImage. It runs the command on the package's own Node.
//
// A shell script would drop some of the user's variables and add others.
#define _GNU_SOURCE
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { kNotStarted = 127 };

static int fail(const char* path) {
  fprintf(stderr, "unspool: Cannot run %s: %m. Install the whole package again.\n", path);
  return kNotStarted;
}

// An AppImage's runtime sets these. They would mislead a launched command, and zsh obeys ARGV0.
static void leave_app_image(void) {
  const char* image = getenv("APPIMAGE");
  if (image) setenv("UNSPOOL_APPIMAGE", image, 1);
  unsetenv("APPIMAGE");
  unsetenv("APPDIR");
  unsetenv("ARGV0");
  unsetenv("OWD");
}

int main(int argc, char** argv) {
  char folder[PATH_MAX];
  if (argc < 1 || !realpath("/proc/self/exe", folder)) return fail("/proc/self/exe");
  char* name = strrchr(folder, '/');
  *name++ = '\0';
  if (strcmp(name, "AppRun") == 0) leave_app_image();

  char** args = calloc(argc + 2, sizeof *args);
  if (!args || asprintf(&args[0], "%s/resources/node/node", folder) < 0 ||
      asprintf(&args[1], "%s/resources/app/dist/node/unspool.cjs", folder) < 0) {
    return fail(folder);
  }
  memcpy(args + 2, argv + 1, (argc - 1) * sizeof *args);
  execv(args[0], args);
  return fail(args[0]);
}
