/** About a minute's stepping. */
export const DEFAULT_MAX_STEPS = 2_000_000;
export const HIGHEST_MAX_STEPS = 10 ** 12;
