export const POINTER_WALKS = ['fp', 'kernel-fp'] as const;
export const UNWINDERS = ['auto', 'dwarf', ...POINTER_WALKS] as const;

export type UnwinderName = (typeof UNWINDERS)[number];
