// Runs Python from libpython, under a name that says nothing of it.
#include <Python.h>

int main(int argc, char** argv) { return Py_BytesMain(argc, argv); }
