export const TABLE_SOURCES = ['pclntab', 'eh_frame', 'debug_frame', 'sframe'] as const;

export type TableSource = (typeof TABLE_SOURCES)[number];
