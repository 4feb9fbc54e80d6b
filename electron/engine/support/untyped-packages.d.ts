// Types for the parts that we use of packages that ship none.

declare module 'gecko-profiler-demangle/index_bg.js' {
  export function __wbg_set_wasm(exports: WebAssembly.Exports): void;
  export function demangle_any(name: string): string;
}

declare module '@alexaltea/capstone-js' {
  interface Instruction {
    size: number;
    mnemonic: string;
    op_str: string;
  }

  export interface Decoder {
    /** Stops at the first bytes that are no instruction, or when `visit` returns false. */
    disasm_iter(code: Uint8Array, address: bigint, visit: (found: Instruction) => boolean): number;
  }

  export interface Capstone {
    ARCH_X86: number;
    ARCH_ARM64: number;
    MODE_64: number;
    MODE_ARM: number;
    Capstone: new (architecture: number, mode: number) => Decoder;
  }

  export default function load(): Promise<Capstone>;
}
