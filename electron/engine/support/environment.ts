/**
 * The user's own environment, for the commands that we launch. Electron adds variables and removes
 * others, so the launcher hands it a second copy of each, under a name that it leaves alone.
 */
import { delimiter } from 'node:path';

const SAVED = 'UNSPOOL_SAVED_';
const OUR_OWN = /^UNSPOOL_(APPIMAGE|NODE)$/;
const FROM_NPM = /^(npm_.*|INIT_CWD|NODE|COLOR)$/;
/** They would make Electron a plain Node, load code into it, or drop its sandbox. */
const NOT_FOR_ELECTRON = /^(ELECTRON_RUN_AS_NODE|NODE_OPTIONS|ELECTRON_DISABLE_SANDBOX)$/;

function without(env: NodeJS.ProcessEnv, names: RegExp): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !names.test(name)));
}

/** npm puts the project's tools first in PATH, our Node among them, and its node-gyp last of those. */
function beforeNpmStart(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  if (env.npm_lifecycle_event !== 'start' || env.npm_package_name !== 'unspool') return env;
  const folders = env.PATH?.split(delimiter) ?? [];
  const added = folders.findIndex((folder) => folder.endsWith('/node-gyp-bin')) + 1;
  return { ...without(env, FROM_NPM), PATH: folders.slice(added).join(delimiter) };
}

export function userEnvironment(): NodeJS.ProcessEnv {
  const saved = Object.entries(process.env).filter(([name]) => name.startsWith(SAVED));
  return saved.length > 0
    ? Object.fromEntries(saved.map(([name, value]) => [name.slice(SAVED.length), value]))
    : beforeNpmStart(without(process.env, OUR_OWN));
}

export function windowEnvironment(): NodeJS.ProcessEnv {
  const saved = Object.entries(userEnvironment()).map(
    ([name, value]) => [SAVED + name, value] as const,
  );
  return {
    ...without(process.env, NOT_FOR_ELECTRON),
    ...Object.fromEntries(saved),
    UNSPOOL_NODE: process.execPath,
  };
}

export const hasDisplay = (): boolean =>
  Boolean(process.env.DISPLAY || process.env.WAYLAND_DISPLAY);
