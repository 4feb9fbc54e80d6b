/**
 * Every source folder, from the top down. A file may import from its own folder and from those
 * after it, so no import runs upward and no two folders can form a circle. A name that ends in `*`
 * stands for folders that do not import each other.
 */
const ENGINE = [
  'diagnose diagnose/compare diagnose/origin diagnose/verify diagnose/tables',
  'profile/bundle profile/export profile/import profile/views profile/model',
  'record record/runtimes record/keeping record/time record/moved record/wall record/ptrace record/ebpf record/perf record/sampling',
  'formats formats/perf-data formats/core formats/imported formats/perf-events',
  'inspect/compact inspect',
  'replay replay/languages replay/remedies',
  'runtimes runtimes/go/labels runtimes/* runtimes/v8/heap runtimes/labels',
  'unwind/roots unwind',
  'process process/runtime process/modules process/file process/samples',
  'linux',
  'inference/generated inference',
  'binary',
  'symbols symbols/dwarf symbols/jit symbols/search symbols/names symbols/names/itanium',
  'tables tables/* tables/rows',
  'elf',
  'arch arch/* arch/rules',
  'bytes',
  'support',
];
const RENDERER = [
  'shell shell/view-bar shell/dialogs shell/commands shell/layout',
  'panes/*',
  'components/* components',
  'stores view layout engine text',
];
const NODE = [
  'main preload',
  'cli cli/commands cli/deltas cli/shared',
  'server workbench contract',
  'library/public library/profile library/binary library/recording library/opening library',
  'library/remote',
];

const under = (root, lines) =>
  lines.flatMap((line) => line.split(' ').map((name) => `${root}/${name}`));

export const LAYERS = [
  'renderer',
  ...under('renderer', RENDERER),
  ...under('electron', NODE),
  ...under('electron/engine', ENGINE),
];
