// The least program that has a frame to check.
int main(void) { return 0; }
