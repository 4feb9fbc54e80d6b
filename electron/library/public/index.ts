/** The package's exports. promised.d.ts declares and describes them. */
export { openBinary } from './binary.ts';
export { open } from './profile.ts';
export { record } from './record.ts';
export { stacks } from './stacks.ts';
