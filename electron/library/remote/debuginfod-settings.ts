/** The variables of debuginfod-client-config(7). */
import { readFileSync } from 'node:fs';
import { validateHeaderName, validateHeaderValue } from 'node:http';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { errorText } from '../../engine/support/errors.ts';
import type { Transfer } from './http.ts';

const DEFAULT_TIMEOUT = 90;
const DEFAULT_MAX_BYTES = 8 * 2 ** 30;
const DEFAULT_RETRIES = 2;

export interface DebuginfodSettings {
  transfer: Transfer;
  retries: number;
  /** Where gdb, perf and the other clients keep what they have fetched. */
  sharedCaches: string[];
  warnings: string[];
}

function numberIn(name: string, usual: number, warnings: string[]): number {
  const value = Number(process.env[name] || usual);
  if (!Number.isNaN(value)) return value;
  warnings.push(`${name} is not used. Write it as a plain number, with no unit.`);
  return usual;
}

function headerOf(line: string): [string, string] | undefined {
  const [, name = '', value = ''] = /^([^:]*):(.*)$/.exec(line) ?? [];
  try {
    validateHeaderName(name);
    validateHeaderValue(name, value);
    return [name, value.trim()];
  } catch {
    return undefined;
  }
}

/** A warning gives a line's number and not its text, which may be a secret. */
function headersIn(path: string | undefined, warnings: string[]): Record<string, string> {
  if (!path) return {};
  let lines: string[] = [];
  try {
    lines = new TextDecoder().decode(readFileSync(path)).split(/\r\n?|\n/);
  } catch (error) {
    warnings.push(`DEBUGINFOD_HEADERS_FILE is not used: ${path}: ${errorText(error)}.`);
  }
  const headers = lines.flatMap((line, index) => {
    const header = headerOf(line.trim());
    if (!header && !/^\s*(#|$)/.test(line))
      warnings.push(`Line ${index + 1} of ${path} is not sent. Write it as NAME: VALUE, in ASCII.`);
    return header ? [header] : [];
  });
  return Object.fromEntries(headers);
}

export function debuginfodSettings(): DebuginfodSettings {
  const { DEBUGINFOD_HEADERS_FILE, DEBUGINFOD_CACHE_PATH, XDG_CACHE_HOME } = process.env;
  const warnings: string[] = [];
  // Zero or less means none.
  const limitIn = (name: string, usual: number): number =>
    Math.max(0, numberIn(name, usual, warnings)) || Infinity;
  const usualCaches = [
    join(homedir(), '.debuginfod_client_cache'),
    join(XDG_CACHE_HOME || join(homedir(), '.cache'), 'debuginfod_client'),
  ];
  const transfer = {
    seconds: limitIn('DEBUGINFOD_TIMEOUT', DEFAULT_TIMEOUT),
    isPatient: true,
    whole: { seconds: limitIn('DEBUGINFOD_MAXTIME', 0), remedy: 'Raise DEBUGINFOD_MAXTIME.' },
    mostBytes: limitIn('DEBUGINFOD_MAXSIZE', DEFAULT_MAX_BYTES),
    remedies: { time: 'Raise DEBUGINFOD_TIMEOUT.', size: 'Raise DEBUGINFOD_MAXSIZE.' },
    headers: headersIn(DEBUGINFOD_HEADERS_FILE, warnings),
  };
  return {
    transfer,
    retries: numberIn('DEBUGINFOD_RETRY_LIMIT', DEFAULT_RETRIES, warnings),
    sharedCaches: DEBUGINFOD_CACHE_PATH ? [DEBUGINFOD_CACHE_PATH] : usualCaches,
    warnings,
  };
}
