/** Addresses of servers, as users write them. */
import { existsSync } from 'node:fs';
import { UserError } from '../../engine/support/errors.ts';

const WITH_SCHEME = /^(https?|https\+insecure):\/\//i;
const HOST_AND_PORT = /^([^/@\s]+@)?([\w.-]*|\[[\da-f:.]+\]):\d{1,5}([/?]|$)/i;

export interface Endpoint {
  url: URL;
  /** Any certificate will do. */
  isInsecure: boolean;
}

export const hasScheme = (text: string): boolean => WITH_SCHEME.test(text);

/** As for pprof, `HOST:PORT/PATH` is one too, unless a file has that name. */
export function isUrl(text: string): boolean {
  return hasScheme(text) || (HOST_AND_PORT.test(text) && !existsSync(text));
}

/** Without a scheme it is http, and without a host it is this machine. */
export function parseEndpoint(text: string): Endpoint {
  const whole = /^[\w+.-]+:\/\//.test(text) ? text : `http://${text.replace(/^:/, 'localhost:')}`;
  const plain = whole.replace(/^https\+insecure:/i, 'https:');
  if (hasScheme(whole) && URL.canParse(plain))
    return { url: new URL(plain), isInsecure: plain !== whole };
  throw new UserError(`${text} is not a valid address.`, 'Write it as http://HOST:PORT/PATH.');
}

/** Without its password. */
export function shownUrl({ protocol, host, pathname, search }: URL): string {
  return `${protocol}//${host}${pathname}${search}`;
}
