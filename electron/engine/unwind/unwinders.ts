export const UNWINDERS = ['auto', 'dwarf', 'fp', 'kernel-fp'] as const;

export type UnwinderName = (typeof UNWINDERS)[number];
