/** Multiplies the cases. */
export const SCALE = Number(process.env.UNSPOOL_FUZZ_RUNS ?? 1);
/** Whether to try every combination of a matrix, and not only some that cover it. */
export const IS_EXHAUSTIVE = SCALE > 1;
export const SEED = Number(process.env.UNSPOOL_FUZZ_SEED ?? (SCALE > 1 ? Date.now() % 2 ** 31 : 1));
