/** No kernel setting is changed: each machine is described by what its /proc would say. */
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { sandboxObstacle } from '../../electron/cli/shared/electron-sandbox.ts';
import { writeProgram } from '../package/stand-ins.ts';
import { scratchFolder, scratchPath, tool } from '../support/machine.ts';

const electron = scratchPath("it's [a] copy/electron");
writeProgram(electron, '#!/bin/sh\nexec sleep 60');

const ubuntu = (label) => (path) => {
  if (path === 'sys/kernel/apparmor_restrict_unprivileged_userns') return '1';
  if (!/^\d+\/attr\/apparmor\/current$/.test(path)) return undefined;
  // The label must be asked of a process that has already become the program.
  expect(readFileSync(`/proc/${parseInt(path)}/comm`, 'utf8')).toMatch(/^(electron|sleep)\n$/);
  return label;
};

test("under Ubuntu's restriction, the fix writes and loads a profile for this binary alone", () => {
  const { reason, remedy } = sandboxObstacle(electron, ubuntu('unconfined'));
  expect(reason).toContain('AppArmor forbids');
  const bin = scratchFolder();
  writeProgram(`${bin}/sudo`, '#!/bin/sh\necho "$@"; [ "$1" != tee ] || /bin/cat');
  const said = tool('/bin/sh', ['-c', remedy], { env: { PATH: bin } });
  const [name] = /unspool-\w{8}(?=\n)/.exec(said);
  const pattern = electron.replace('[a]', '\\[a\\]');
  expect(said.trimEnd().split('\n')).toEqual([
    `tee /etc/apparmor.d/${name}`,
    `abi <abi/4.0>, profile ${name} "${pattern}" flags=(unconfined) { userns, }`,
    `apparmor_parser -r /etc/apparmor.d/${name}`,
  ]);
});

test('with a profile, its own or an inherited one, nothing is in the way', () => {
  expect(sandboxObstacle(electron, ubuntu('unspool (unconfined)'))).toBeUndefined();
});

test.for([
  ['sys/user/max_user_namespaces', 'sudo sysctl user.max_user_namespaces=15000'],
  ['sys/kernel/unprivileged_userns_clone', 'sudo sysctl kernel.unprivileged_userns_clone=1'],
])('%s at 0 is named', ([setting, fix]) => {
  expect(sandboxObstacle(electron, (path) => (path === setting ? '0' : '1')).remedy).toBe(fix);
});
