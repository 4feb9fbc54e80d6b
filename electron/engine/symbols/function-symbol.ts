export type NameSource =
  | 'symtab'
  | 'dynsym'
  | 'pclntab'
  | 'plt'
  | 'kallsyms'
  | 'minidebuginfo'
  | 'perf-map'
  | 'jitdump'
  | 'runtime';

/** All addresses in a function may share one, so it is never changed. */
export interface FunctionSymbol {
  /** Demangled. */
  name: string;
  start: number;
  end: number;
  source: NameSource;
  /** The file that gave the name. */
  file?: string;
  /** Other names for the same code. */
  aliases?: string[];
  /** It has no size, so it may be a mere label within a function. */
  sizeless?: boolean;
}
