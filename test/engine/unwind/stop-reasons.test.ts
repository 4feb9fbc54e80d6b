import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { STOP_REASONS } from '../../../electron/engine/unwind/stop-reasons.ts';
import { ROOT } from '../../support/machine.ts';

test('the manual lists every stop reason as the catalogue words it', () => {
  const manual = readFileSync(join(ROOT, 'docs/stop-reasons.md'), 'utf8').replace(/ +/g, ' ');
  for (const [code, { sentence, remedy }] of Object.entries(STOP_REASONS)) {
    expect(manual).toContain(`| \`${code}\` | ${sentence} | ${remedy ?? ''}`);
  }
});
