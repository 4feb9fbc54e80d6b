/** Follows what Unspool says of other runtimes, with the flags taken from its own words. */
import { rmSync } from 'node:fs';
import { recordCommand } from './cli.ts';
import { walkAll } from './imports.ts';
import { subjectPath } from './subjects.ts';

/** The command takes a number of CPU seconds as its last argument. */
export async function sampled(...command) {
  const walked = walkAll(await recordCommand([...command, '0.4'], ['--no-kernel']));
  rmSync(`/tmp/perf-${walked.samples[0].pid}.map`, { force: true });
  return walked;
}

export async function followPhpAdvice(php) {
  const script = subjectPath('checksums.php');
  const before = await sampled(php, script);
  const flags = before.warnings.match(/-d opcache\.\w+=\w+/g).flatMap((each) => each.split(' '));
  return { before, after: await sampled(php, ...flags, script) };
}
