/** Runtimes whose functions we do not read, and how each can be made to name them itself. */
export interface OtherRuntime {
  title: string;
  binary: RegExp;
  remedy: string;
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
      "Where opcache's JIT is on, -d opcache.jit_debug=0x10 names what it compiles. Interpreted functions cannot be named.",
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
    remedy: 'Perl has no way to give them to a sampler. Its module Devel::NYTProf profiles them.',
  },
];

export function otherRuntimeOf(path: string): OtherRuntime | undefined {
  return OTHER_RUNTIMES.find(({ binary }) => binary.test(path));
}
