// Describes itself as a V8 that does not yet exist. Build it with -rdynamic.
int major __asm__("_ZN2v88internal7Version6major_E") = 99;
int minor __asm__("_ZN2v88internal7Version6minor_E") = 1;
int v8dbg_TaggedSize = TAGGED_SIZE;
int v8dbg_SmiShiftSize = 31;
