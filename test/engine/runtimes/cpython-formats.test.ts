/** What we take to be so of each CPython release, against the release itself. */
import { copyFileSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { expect, test } from 'vitest';
import {
  lineByLocations,
  lineByPairs,
} from '../../../electron/engine/runtimes/cpython/line-table.ts';
import { FIXED_OFFSETS } from '../../../electron/engine/runtimes/cpython/versions.ts';
import { json } from '../../support/cli.ts';
import { scratchPath, tool } from '../../support/machine.ts';
import { start, subjectPath } from '../../support/subjects.ts';
import { needPython } from '../../support/toolchains.ts';

function inHeaders(minor, name) {
  const [group, field] = name.split('.');
  const isOldest = minor === 10;
  const sizes = {
    asciiobject_size: 'PyASCIIObject',
    compactunicodeobject_size: 'PyCompactUnicodeObject',
  };
  const type = {
    runtime_state: '_PyRuntimeState',
    interpreter_state: 'PyInterpreterState',
    thread_state: 'PyThreadState',
    cframe: isOldest ? 'CFrame' : '_PyCFrame',
    interpreter_frame: isOldest ? 'PyFrameObject' : '_PyInterpreterFrame',
    code_object: 'PyCodeObject',
    bytes_object: 'PyBytesObject',
    unicode_object: 'PyASCIIObject',
  }[group];
  const member = {
    interpreters_head: 'interpreters.head',
    threads_head: isOldest ? 'tstate_head' : 'threads.head',
    ob_size: 'ob_base.ob_size',
    executable: 'f_code',
    lasti: 'f_lasti',
    instr_ptr: 'prev_instr',
    ...(isOldest && { current_frame: 'frame' }),
    ...(type === 'PyFrameObject' && { previous: 'f_back' }),
  }[field];
  const usual = group === 'code_object' ? field.replace(/^(co_)?/, 'co_') : field;
  return sizes[field] ? `sizeof(${sizes[field]})` : `offsetof(${type}, ${member ?? usual})`;
}

test.for(['3.10', 'system', '3.12'])(
  'the table for CPython %s is what its headers say',
  (release, context) => {
    const ask = 'import sys, sysconfig; print(sys.version_info[1], sysconfig.get_path("include"))';
    const [minor, include] = tool(needPython(context, release), ['-c', ask]).trim().split(' ');
    if (minor > 12) context.skip('needs a system CPython that is older than 3.13');
    const headers = [
      'Python.h',
      'stddef.h',
      'frameobject.h',
      'pycore_runtime.h',
      'pycore_interp.h',
      ...(minor > 10 ? ['pycore_frame.h'] : []),
    ];
    const checks = Object.entries(FIXED_OFFSETS[minor]).map(
      ([name, offset]) =>
        `_Static_assert(${inHeaders(Number(minor), name)} == ${offset}, "${name}");`,
    );
    const input = [...headers.map((name) => `#include <${name}>`), ...checks].join('\n');
    const flags = [
      '-DPy_BUILD_CORE',
      `-I${include}`,
      `-I${include}/internal`,
      '-fsyntax-only',
      '-xc',
      '-',
    ];
    expect(checks.length).toBeGreaterThan(15);
    expect(tool('gcc', flags, { input })).toBe('');
  },
);

const LIST_LINES = `
import argparse, json
def within(code):
    yield code
    for each in code.co_consts:
        if hasattr(each, "co_lines"): yield from within(each)
module = compile(open(argparse.__file__).read(), "", "exec")
print(json.dumps([(c.co_linetable.hex(), c.co_firstlineno, list(c.co_lines())) for c in within(module)]))`;

test.for([
  ['3.10', lineByPairs],
  ['system', lineByLocations],
  ['3.15', lineByLocations],
])("every line of %s's argparse is the one that co_lines gives", ([release, lineOf], context) => {
  const codes = JSON.parse(tool(needPython(context, release), ['-c', LIST_LINES]));
  const pairs = codes.flatMap(([table, first, ranges]) =>
    ranges.flatMap(([from, to, line]) =>
      [from, to - 2].map((offset) => [lineOf(Buffer.from(table, 'hex'), first, offset / 2), line]),
    ),
  );
  expect(pairs.length).toBeGreaterThan(2000);
  expect(pairs.filter(([ours, theirs]) => ours !== theirs)).toEqual([]);
});

test('a release that we do not know costs only its own frames, and is named', async (context) => {
  const [python, patched] = [needPython(context, '3.14'), scratchPath('python3')];
  copyFileSync(python, patched);
  const bytes = readFileSync(patched);
  bytes[bytes.indexOf(Buffer.from('xdebugpy\xf0', 'latin1')) + 10] = 99;
  writeFileSync(patched, bytes);
  const env = { PYTHONHOME: dirname(dirname(python)) };
  await using subject = await start(patched, [subjectPath('python-cases.py'), 'waiting'], { env });
  const { threads, warnings } = await json('stacks', '--pid', subject.pid);
  expect(threads.map(({ complete }) => complete)).toEqual([true, true, true]);
  expect(threads.flatMap(({ frames }) => frames).filter(({ mark }) => mark)).toEqual([]);
  expect(warnings).toContainEqual(
    expect.stringMatching(/\[unknown-version\]\. This is CPython 3\.99\./),
  );
});
