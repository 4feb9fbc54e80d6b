// Our programs link the runtime themselves, and are checked for leaks. Compilers and subjects need none.
delete process.env.LD_PRELOAD;
process.env.ASAN_OPTIONS = process.env.ASAN_OPTIONS.replace(':detect_leaks=0', '');
