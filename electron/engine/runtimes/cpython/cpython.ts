import { exportedSymbols } from '../../elf/exported-data.ts';
import type { Runtime } from '../../unwind/runtime.ts';
import { CodeObject } from './code-object.ts';
import { frameProgram } from './frame-program.ts';
import { greenletSteps, startsGreenlet } from './greenlet.ts';
import { isInterpreter, isPython } from './interpreter.ts';
import { PythonWeaver } from './python-weaver.ts';
import { readLayout } from './read-layout.ts';

const INSTALLED = /\/lib(64)?\/python3[.\dt]*\//;

export const cpython: Runtime = {
  isBinary: isPython,
  createSteps: greenletSteps,
  completeRow: (site) =>
    site.row && startsGreenlet(site) ? { row: site.row, isPlain: false } : undefined,
  language: {
    id: 'cpython',
    title: 'Python',
    mark: '_[py]',
    // A `python` that is linked to libpython has none of the interpreter.
    recognises: (elf, path) =>
      elf.section('.PyRuntime') !== undefined ||
      (isPython(path) && exportedSymbols(elf, ['Py_GetVersion']).size > 0),
    readLayout,
    readProgram: frameProgram,
    scriptOf(structures, address) {
      const { file } = new CodeObject(structures, address);
      return file.endsWith('.py') && !INSTALLED.test(file) ? file : undefined;
    },
    needsInstant: true,
    isHost: isInterpreter,
    // With -X perf, each function also has a trampoline of this name.
    isMachinery: (site) =>
      site.module.kind === 'anonymous' && site.symbol?.name.startsWith('py::') === true,
    createWeaver: (runtime, layout) => new PythonWeaver(runtime, layout),
  },
};
