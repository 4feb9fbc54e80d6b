/** Runtimes whose functions we do not read, and how each can be made to name them itself. */
export interface OtherRuntime {
  title: string;
  binary: RegExp;
  remedy: string;
  /** What is left with no name once the remedy has been followed. */
  leftOut?: string;
}

export const OTHER_RUNTIMES: readonly OtherRuntime[] = [
  { title: '.NET', binary: /\/libcoreclr\.so$/, remedy: 'Run it with DOTNET_PerfMapEnabled=1.' },
  { title: 'Erlang', binary: /\/beam\.smp$/, remedy: 'Run erl with +JPperf map.' },
  {
    title: 'Ruby',
    binary: /\/(lib)?ruby[-.\d]*(\.so[.\d]*)?$/,
    remedy:
      'For YJIT, run Ruby 3.3 or later with --yjit-perf. Interpreted methods cannot be named.',
  },
  {
    title: 'PHP',
    binary: /\/(lib)?php(-fpm|-cgi)?[.\d]*(\.so)?$/,
    remedy:
      "To have opcache's JIT compile and name the hot functions, run php with -d opcache.enable_cli=1 -d opcache.jit=tracing -d opcache.jit_buffer_size=32M -d opcache.jit_debug=0x10. Stacks then end at those, and interpreted ones cannot be named.",
    leftOut: 'PHP gives none to the regular expressions that PCRE compiles.',
  },
  {
    title: 'LuaJIT',
    binary: /\/(lib)?luajit[-.\w]*$/,
    remedy:
      'A LuaJIT built with XCFLAGS=-DLUAJIT_USE_PERFTOOLS names its traces. Its own profiler, luajit -jp, has the interpreted functions too.',
  },
  {
    title: 'Perl',
    binary: /\/(lib)?perl[.\d]*(\.so[.\d]*)?$/,
    remedy:
      'Perl has no way to give them to a sampler. With the module Devel::NYTProf installed, perl -d:NYTProf profiles them, and nytprofhtml shows the result.',
  },
];

export function otherRuntimeOf(path: string): OtherRuntime | undefined {
  return OTHER_RUNTIMES.find(({ binary }) => binary.test(path));
}
